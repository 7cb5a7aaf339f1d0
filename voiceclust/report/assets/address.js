// Keeps the reader's place after the # of the address, so that Back, reload and bookmarks return to it.

// Each part of the page has `save(place)` and `restore(place)`, where a place is a URLSearchParams.
// Only a change of tree or of section adds a history entry. With more, it would take too many Backs to leave the page.
function keepPlace(parts) {
  let saved;
  let entryAddedBy = null; // The control whose jump or typing has already added an entry.
  const current = () => {
    const place = new URLSearchParams();
    for (const part of parts) part.save(place);
    for (const [name, value] of [...place]) if (!value) place.delete(name);
    return place;
  };
  const restore = () => {
    const place = new URLSearchParams(location.hash.slice(1));
    for (const part of parts) part.restore(place);
    [saved, entryAddedBy] = [current(), null];
  };
  const save = ({ target, type }) => {
    const place = current();
    if (`${place}` !== `${saved}`) {
      const isNewEntry = place.get("tree") !== saved.get("tree") && target !== entryAddedBy;
      history[isNewEntry ? "pushState" : "replaceState"](history.state, "", `#${place}`);
      if (isNewEntry && type === "input" && target.type === "search") entryAddedBy = target;
      saved = place;
    }
    if (type === "click" || type === "change") entryAddedBy = null;
  };
  // A jump adds its entry before the page scrolls, so that the browser remembers where the reader came from.
  document.addEventListener("click", ({ target }) => {
    if (!target.closest(".jump, #answer .path button")) return;
    history.pushState(history.state, "");
    entryAddedBy = target;
  }, { capture: true });
  // These events reach the document after the parts have acted. Keydown would repeat faster than browsers allow.
  for (const event of ["click", "input", "change", "keyup"]) document.addEventListener(event, save);
  addEventListener("popstate", restore);
  restore();
}

// An address may have been typed, or belong to an older page, so a value that is not an option is replaced.
function pick(select, value, otherwise = "") {
  select.value = [...select.options].some(option => option.value === value) ? value : otherwise;
}
