;; An HMM voice with Festival's American English front end, written by voiceclust.
;;
;;   text2wave -eval festvox/${name}.scm -eval '(voice_${name})' text.txt -o speech.wav

(require_module 'hts_engine)
(require 'hts)

${folder_finder}
${labels}
(defSynthType ${name}
  (set! hts_engine_params
        (list (list "-m" (path-append ${name}::dir "hts/${name}.htsvoice"))
              (list "-r" (/ 1 (or (Parameter.get 'Duration_Stretch) 1)))))
  (${synthesis} utt))

(define (${name}::with_festival_labels utt)
  (set! hts_output_params (list (list "-labelstring" (hts_dump_feats_string_list utt nil))))
  (HTS_Synthesize utt))

(define (voice_${name})
  "(voice_${name})
Speak with the HMM voice ${name}."
  (voice_reset)
${front_end}
  (Parameter.set 'Synth_Method '${name})
  (set! after_synth_hooks nil)
  (set! current-voice '${name}))

(proclaim_voice '${name}
  '((language english) (dialect american) (description "An HMM voice exported by voiceclust.")))
(provide '${name})
