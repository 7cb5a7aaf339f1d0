;; A clunits voice with Festival's American English front end, written by voiceclust.
;;
;;   text2wave -eval festvox/${name}.scm -eval '(voice_${name})' text.txt -o speech.wav

(require_module 'clunits)
(require 'clunits)

${folder_finder}
(defvar ${name}::trees nil)

(define (${name}::file path)
  (path-append ${name}::dir path))

(define (${name}::unit_type segment)
  (let ((renamed (assoc_string (item.name segment) '(${renamed}))))
    (if renamed (cadr renamed) (item.name segment))))

(define (voice_${name})
  "(voice_${name})
Speak with the units of ${name}."
  (voice_reset)
${front_end}
  (set! clunits_params
        (append (load (${name}::file "festival/clunits/${name}.params") t)
                (list (list 'db_dir (path-as-directory ${name}::dir)))
                '((index_name ${name}) (catalogue_dir "festival/clunits/") (join_method windowed)
                  (coeffs_dir "mcep/") (coeffs_ext ".mcep") (pm_coeffs_dir "mcep/") (pm_coeffs_ext ".mcep")
                  (sig_dir "wav/") (sig_ext ".wav"))))
  (if ${name}::trees
      (clunits:select '${name})
      (begin
        (clunits:load_db clunits_params)
        (load (${name}::file "festival/trees/${name}.tree"))
        (set! ${name}::trees clunits_selection_trees)))
  (set! clunits_selection_trees ${name}::trees)
  (Parameter.set 'Synth_Method 'Cluster)
  (set! current-voice '${name}))

(proclaim_voice '${name}
  '((language english) (dialect american) (description "A clunits voice built with voiceclust.")))
(provide '${name})
