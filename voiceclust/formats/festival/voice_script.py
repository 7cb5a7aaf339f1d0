"""The parts of a Festival voice's definition that every kind of exported voice shares."""

import re
from string import Template

# Forms that select Festival's American English text analysis, for a voice that times and tunes itself.
ENGLISH_FRONT_END = """\
  (mapcar require '(radio_phones pos phrase tobi f2bf0lr))
  (setup_cmu_lex)
  (Parameter.set 'Language 'americanenglish)
  (Parameter.set 'PhoneSet 'radio)
  (PhoneSet.select 'radio)
  (lex.select "cmu")
  (set! token_to_words english_token_to_words)
  (set! guess_pos english_guess_pos)
  (set! pos_supported t)
  (set! pos_lex_name "english_poslex")
  (set! pos_ngram_name 'english_pos_ngram)
  (set! postlex_rules_hooks (list postlex_apos_s_check))
  (Parameter.set 'Phrase_Method 'prob_models)
  (set! phr_break_params english_phr_break_params)
  (Parameter.set 'Int_Method Intonation_Tree)
  (set! int_accent_cart_tree f2b_int_accent_cart_tree)
  (set! int_tone_cart_tree f2b_int_tone_cart_tree)
  (Parameter.set 'Duration_Method 'Default)
  (Parameter.set 'Int_Target_Method Int_Targets_Default)"""


_FINDER = Template("""\
;; Festival does not tell a file where it lies, so this one looks for itself. To override that, set
;; ${name}::dir before loading it.
(define (${name}::open_files)
  "The files that Festival is now loading, on a system that lists them."
  (let ((listing (make_tmp_filename)) (paths nil) (text "") (file nil))
    (setenv "VOICECLUST_LISTING" listing)
    (system (format nil "set -C; readlink /proc/%d/fd/* >\\"$$VOICECLUST_LISTING\\" 2>/dev/null" (getpid)))
    (set! file (fopen listing "r"))
    (set! text (or (fread 100000 file) ""))
    (fclose file)
    (delete-file listing)
    (while (not (string-equal text ""))
      (set! paths (cons (string-before text "\\n") paths))
      (set! text (string-after text "\\n")))
    paths))

(define (${name}::find_dir)
  (let ((own "festvox/${name}.scm") (installed (assoc '${name} voice-locations)) (found nil))
    (mapcar
     (lambda (path)
       (if (and (not found) (string-matches path (string-append ".*" own)) (probe_file path))
           (set! found (substring path 0 (- (length path) (length own))))))
     (append (${name}::open_files)
             (if (symbol-bound? 'argv) (mapcar string-append argv))
             (if installed (list (path-append (cdr installed) own)))
             (list own)))
    (cond
     ((not found) (error "${name}: cannot find its folder; set ${name}::dir before loading it"))
     ((string-matches found "/.*") found)
     (t (path-append (pwd) found)))))

(defvar ${name}::dir (${name}::find_dir))""")


def folder_finder(name: str) -> str:
    """Forms for festvox/NAME.scm that set NAME::dir to the voice's folder, wherever that has been moved."""
    return _FINDER.substitute(name=name)


def identifier(name: str) -> str:
    """`name` as a symbol in Scheme and C."""
    plain = re.sub(r"[^A-Za-z0-9_]", "_", name)
    return plain if plain[:1].isalpha() else f"v{plain}"
