"""A duration model as one Scheme file that a Festival voice loads."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from voiceclust.durations.features import COUNT_PREFIX, COUNTS
from voiceclust.durations.model import DurationModel, as_model
from voiceclust.durations.phone_lengths import SHORTEST
from voiceclust.formats.festival import sexpr
from voiceclust.formats.festival.wagon_tree import format_number, format_tree
from voiceclust.formats.files import StrPath, write_text
from voiceclust.formats.protection import FESTIVAL_EXPORT
from voiceclust.speech.festival_questions import (
    beyond_festival,
    festival_names,
    for_festival,
    without_own_questions,
)
from voiceclust.trees.tree import LESS, Tree

_HELPERS = """\
(define (voiceclust_is_pause segment)
  (not (item.relation.parent segment 'SylStructure)))
(define (voiceclust_is_speech segment)
  (not (voiceclust_is_pause segment)))
(define (voiceclust_is_vowel segment)
  (string-equal (item.feat segment "ph_vc") "+"))

(define (voiceclust_run segment step belongs)
  "The segments beyond SEGMENT for as long as they belong, farthest first."
  (let ((run nil) (other (step (item.relation segment 'Segment))))
    (while (and other (belongs other))
      (set! run (cons other run))
      (set! other (step other)))
    run))

(define (voiceclust_speech segment step)
  "The speech up to the next pause. A pause looks beyond its own run."
  (let ((pauses (and (voiceclust_is_pause segment) (voiceclust_run segment step voiceclust_is_pause))))
    (voiceclust_run (if pauses (car pauses) segment) step voiceclust_is_speech)))

(define (voiceclust_word segment)
  (item.feat segment "R:SylStructure.parent.parent.id"))
(define (voiceclust_rest_of_word segment step)
  (let ((word (voiceclust_word segment)))
    (if (voiceclust_is_pause segment)
        0
        (length (voiceclust_run segment step
          (lambda (other) (and (voiceclust_is_speech other) (string-equal word (voiceclust_word other)))))))))

(define (voiceclust_at_most most count)
  (if (< count most) count most))
"""
_COUNTS = {
    "phones_to_pause": "(length (voiceclust_speech segment item.next))",
    "phones_from_pause": "(length (voiceclust_speech segment item.prev))",
    "vowels_to_pause": """(if (voiceclust_is_pause segment)
        0
        (apply + (mapcar (lambda (other) (if (voiceclust_is_vowel other) 1 0))
                         (voiceclust_speech segment item.next))))""",
    "phones_to_stress": f"""(let ((count 0) (other (item.relation segment 'Segment)))
      (while (and other (not (and (voiceclust_is_vowel other)
                                  (string-equal (item.feat other "R:SylStructure.parent.stress") "1"))))
        (set! count (+ count 1))
        (set! other (item.next other)))
      (if other count {COUNTS["phones_to_stress"]}))""",
    "phones_from_word_start": "(voiceclust_rest_of_word segment item.prev)",
    "phones_to_word_end": "(voiceclust_rest_of_word segment item.next)",
    "phones_in_word": """(if (voiceclust_is_pause segment)
        0
        (+ 1 (voiceclust_rest_of_word segment item.prev) (voiceclust_rest_of_word segment item.next)))""",
    "pauses_in_a_row": """(if (voiceclust_is_pause segment)
        (+ 1 (length (voiceclust_run segment item.prev voiceclust_is_pause))
             (length (voiceclust_run segment item.next voiceclust_is_pause)))
        0)""",
}
_MODULE = f"""\
(define (Duration_Voiceclust utt)
  "(Duration_Voiceclust UTT)
Give each segment its end: pauses from duration_cart_tree, and other phones from the ensemble."
  (let ((end 0))
    (mapcar
      (lambda (segment)
        (let ((info (or (assoc_string (item.name segment) duration_ph_info) '(other 0.08 0.02)))
              (z (if (member_string (item.name segment) voiceclust_pauses)
                     (wagon_predict segment duration_cart_tree)
                     (voiceclust_ensemble segment)))
              (seconds 0))
          (set! seconds (* (+ (cadr info) (* z (car (cddr info)))) (voiceclust_stretch segment)))
          (set! end (+ end (if (< seconds {SHORTEST}) {SHORTEST} seconds)))
          (item.set_feat segment "dur_factor" z)
          (item.set_feat segment "end" end)))
      (utt.relation.items utt 'Segment))
    utt))

(define (voiceclust_stretch segment)
  "The product of the stretches that Festival's own duration modules obey."
  (apply * (mapcar (lambda (stretch) (if (and stretch (> (parse-number stretch) 0)) (parse-number stretch) 1))
    (list (Parameter.get 'Duration_Stretch)
          (item.feat segment "dur_stretch")
          (item.feat segment "R:SylStructure.parent.dur_stretch")
          (item.feat segment "R:SylStructure.parent.parent.R:Token.parent.dur_stretch")))))

(define (voiceclust_symbol value symbols)
  (cadr (assoc_string value symbols)))
"""


def export_festival(
    model: DurationModel | StrPath,
    folder: StrPath,
    *,
    name: str | None = None,
    warn: Callable[[str], object] = warnings.warn,
) -> list[Path]:
    """Write one Scheme file, and return its path in a list. Loading it makes a voice use the model.

    Festival cannot ask about your own features, so such a question gets its usual answer, with a warning.

    Args:
        model: a model or its file.
        folder: where to write. A file of someone else's that is replaced is kept beside the new one.
        name: gives NAME_durations.scm in place of durations.scm.
        warn: gets the warning.
    """
    model, path = as_model(model), Path(folder) / (f"{name}_durations.scm" if name else "durations.scm")
    model = _without_own_questions(model, warn)
    tree = for_festival(model.tree, model.phoneset)
    parts = [
        f";;; Segment durations by voiceclust. After selecting a voice: (load {sexpr.string(path.name)})\n",
        _HELPERS,
        *(
            f"(define ({COUNT_PREFIX.removeprefix('lisp_')}{count} segment)\n"
            f"  (voiceclust_at_most {most}\n    {_COUNTS[count]}))\n"
            for count, most in COUNTS.items()
        ),
        f"(set! duration_ph_info '(\n{_phone_rows(model)}))\n",
    ]

    def leaf(node: int) -> str:
        z_score, deviation = tree.value[node]
        return f"({deviation:.4f} {z_score:.5f})"

    parts.append(f"(set! duration_cart_tree '\n{format_tree(tree, leaf, portable=False)})\n")
    if model.is_boosted:
        parts += [
            _MODULE,
            f"(set! voiceclust_pauses '({sexpr.atoms(model.phoneset.silences)}))\n",
            _ensemble(for_festival(model.trees, model.phoneset), model.roots[1:].tolist()),
        ]
    method = "Duration_Voiceclust" if model.is_boosted else "'Tree_ZScores"
    write_text(path, "\n".join([*parts, f"(Parameter.set 'Duration_Method {method})\n"]), FESTIVAL_EXPORT)
    return [path]


def _without_own_questions(model: DurationModel, warn: Callable[[str], object]) -> DurationModel:
    """Each question about one of the user's own features gives way to its heavier branch."""
    trees = model.trees
    if not (names := beyond_festival(trees)):
        return model
    warn(
        f"Festival cannot ask about {', '.join(names)}, so the export takes the usual answer to each such "
        "question; to learn without them, train with --ignore"
    )
    return replace(model, trees=without_own_questions(trees)[0])


def _phone_rows(model: DurationModel) -> str:
    names = festival_names(model.phoneset, {*model.lengths.phones})
    taken = {name for spellings in names.values() for name in spellings}
    unseen = festival_names(model.phoneset, {*model.phoneset.phones} - names.keys())
    names |= {phone: spellings[:1] for phone, spellings in unseen.items() if spellings[0] not in taken}
    lengths = model.lengths.covering(sorted(names), model.phoneset)
    return "\n".join(
        f"  ({sexpr.atom(name)} {mean:.6f} {deviation:.6f})"
        for phone, mean, deviation in zip(lengths.phones, lengths.means, lengths.deviations, strict=True)
        for name in names[phone]
    )


def _ensemble(trees: Tree, roots: list[int]) -> str:
    """The ensemble as code, which fetches each feature once; `wagon` would fetch it again for every tree.

    Values become the symbols v0, v1 and so on, since those compare fastest.
    """
    kind, column, operand, first = (
        array.tolist() for array in (trees.kind, trees.column, trees.operand, trees.first_child)
    )
    is_leaf, value = trees.is_leaf.tolist(), trees.value[:, 0].tolist()
    variables: dict[str, tuple[str, dict[str, str]]] = {}

    def question(node: int) -> str:
        name = trees.fields[column[node]].name
        variable, symbols = variables.setdefault(name, (f"voiceclust_{len(variables)}", {}))
        if kind[node] == LESS:
            return f"(< {variable} {format_number(operand[node])})"
        wanted = [symbols.setdefault(text, f"v{len(symbols)}") for text in trees.branch_values(node)]
        if len(wanted) == 1:
            return f"(eq? {variable} '{wanted[0]})"
        return f"(assq {variable} '(({')('.join(wanted)})))"

    def expression(root: int) -> str:
        words, waiting = [], [root]
        while waiting:
            node = waiting.pop()
            if node < 0:  # stands for the end of an `if`
                words.append(")")
            elif is_leaf[node]:
                words.append(f" {value[node]:.6f}")
            else:
                words.append(f" (if {question(node)}")
                waiting += -1, first[node] + 1, first[node]
        return "".join(words)

    total = "\n".join(map(expression, roots))
    fetches = []
    for name, (variable, symbols) in variables.items():
        fetch = f"(item.feat segment {sexpr.string(name)})"
        pairs = " ".join(f"({sexpr.string(text)} {symbol})" for text, symbol in symbols.items())
        fetch = f"(voiceclust_symbol {fetch} '({pairs}))" if symbols else f"(parse-number {fetch})"
        fetches.append(f"  (set! {variable} {fetch})\n")
    return f"(define (voiceclust_ensemble segment)\n{''.join(fetches)}  (+\n{total}))\n"
