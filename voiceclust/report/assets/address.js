// Keeps the reader's place after the # of the address, so that Back, reload and bookmarks return to it.

// Each part has `save(place)` and `restore(place)`, where a place is a URLSearchParams.
function keepPlace(parts) {
  let saved;
  const current = () => {
    const place = new URLSearchParams();
    for (const part of parts) part.save(place);
    for (const [name, value] of [...place]) if (!value) place.delete(name);
    return place;
  };
  const restore = () => {
    const place = new URLSearchParams(location.hash.slice(1));
    for (const part of parts) part.restore(place);
    saved = current();
  };
  const save = () => {
    const place = current();
    if (`${place}` === `${saved}`) return;
    // Only another tree is a step in the history. Anything less would take too many Backs to leave the page.
    history[place.get("tree") === saved.get("tree") ? "replaceState" : "pushState"](null, "", `#${place}`);
    saved = place;
  };
  // These reach the document after the parts have acted. Keydown would repeat faster than browsers allow.
  for (const event of ["click", "input", "change", "keyup"]) document.addEventListener(event, save);
  addEventListener("hashchange", restore);
  restore();
}

// An address may be of an older page, or typed: a value that is no option gives way to `otherwise`.
function pick(select, value, otherwise = "") {
  select.value = [...select.options].some(option => option.value === value) ? value : otherwise;
}
