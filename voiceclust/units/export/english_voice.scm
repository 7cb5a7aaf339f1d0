;; A clunits voice with Festival's American English front end, written by voiceclust.
;;
;;   text2wave -eval festvox/${name}.scm -eval '(voice_${name})' text.txt -o speech.wav

(require_module 'clunits)
(mapcar require '(clunits radio_phones pos phrase tobi f2bf0lr))
(setup_cmu_lex)

;; If the folder moves, set this before loading the file, or install the folder among Festival's voices.
(defvar ${name}::dir
  (or (cdr (assoc '${name} voice-locations)) ${folder}))
(defvar ${name}::trees nil)

(define (${name}::file path)
  (path-append ${name}::dir path))

(define (${name}::unit_type segment)
  (let ((renamed (assoc_string (item.name segment) '(${renamed}))))
    (if renamed (cadr renamed) (item.name segment))))

(define (${name}::front_end)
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
  ;; The units keep their own length and pitch.
  (Parameter.set 'Duration_Method 'Default)
  (Parameter.set 'Int_Target_Method Int_Targets_Default))

(define (voice_${name})
  "(voice_${name})
Speak with the units of ${name}."
  (voice_reset)
  (${name}::front_end)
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
