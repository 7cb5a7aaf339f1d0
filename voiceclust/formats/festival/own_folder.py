"""Scheme with which a voice's definition finds the folder that it lies in, wherever that has been moved."""

from pathlib import Path
from string import Template

from voiceclust.formats.festival import sexpr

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
             (list own (path-append ${folder} own))))
    (cond
     ((not found) (error "${name}: cannot find its folder; set ${name}::dir before loading it"))
     ((string-matches found "/.*") found)
     (t (path-append (pwd) found)))))

(defvar ${name}::dir (${name}::find_dir))""")


def folder_finder(name: str, folder: Path) -> str:
    """Forms for festvox/NAME.scm that set NAME::dir. `folder`, where it is written, is the last place tried."""
    return _FINDER.substitute(name=name, folder=sexpr.string(str(folder.absolute())))
