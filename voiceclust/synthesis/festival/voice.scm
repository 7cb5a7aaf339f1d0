;; A voice in which Festival analyses the text and voiceclust makes the sound. Written by voiceclust.
;;
;;   text2wave -eval festvox/${name}.scm -eval '(voice_${name})' text.txt -o speech.wav

${folder_finder}

;; The program to run: set this, or VOICECLUST_PROGRAM, if it is not on the PATH.
(defvar voiceclust_program (or (getenv "VOICECLUST_PROGRAM") "voiceclust"))

;;; One voiceclust process keeps the voice open, and ends when Festival does. The two share a private folder,
;;; with a named pipe each way.

(defvar ${name}::work nil)
(defvar ${name}::requests nil)
(defvar ${name}::replies nil)
(defvar ${name}::owner nil)  ;; the process that started it; Festival's server forks one for each client

(define (${name}::file name)
  (path-append ${name}::work name))

(define (${name}::start)
  (set! ${name}::work (make_tmp_filename))
  ;; Paths go through the environment, where the shell cannot take them for commands.
  (setenv "VOICECLUST_PROGRAM" voiceclust_program)
  (setenv "VOICECLUST_VOICE" (path-append ${name}::dir "${voice_file}"))
  (setenv "VOICECLUST_WORK" ${name}::work)
  ;; `cat` keeps the requests' pipe open if voiceclust fails, since writing to a closed one would kill Festival.
  (system "mkdir -m 700 \"$$VOICECLUST_WORK\" && mkfifo \"$$VOICECLUST_WORK/requests\" \"$$VOICECLUST_WORK/replies\" && {
    sh -c '\"$$VOICECLUST_PROGRAM\" serve_festival -- \"$$VOICECLUST_VOICE\" \"$$VOICECLUST_WORK\"
      exec >/dev/null; cat; rm -r \"$$VOICECLUST_WORK\"' <\"$$VOICECLUST_WORK/requests\" >\"$$VOICECLUST_WORK/replies\" & }")
  (if (not (probe_file (${name}::file "replies")))
      (error "${name}: cannot make a temporary folder" ${name}::work))
  (set! ${name}::requests (fopen (${name}::file "requests") "w"))
  (set! ${name}::replies (fopen (${name}::file "replies") "r"))
  (set! ${name}::owner (getpid)))

(define (${name}::is_running)
  "After any error Festival closes its files, and voiceclust ends. A closed file prints without its name."
  (and (equal? ${name}::owner (getpid))
       (string-matches (format nil "%l" ${name}::requests) ".*/requests.*")))

(define (${name}::save_text utt path)
  (let ((file (fopen path "w")) (token (utt.relation.first utt 'Token)))
    (while token
      (mapcar (lambda (feature) (format file "%s" (or (cadr (assoc feature (item.features token))) "")))
              '(prepunctuation name punc))
      (format file " ")
      (set! token (item.next token)))
    (fclose file)))

(defSynthType ${name}
  (if (not (${name}::is_running)) (${name}::start))
  (${save} utt (${name}::file "${request}"))
  (format ${name}::requests "${request} %f\n" (/ 1 (or (Parameter.get 'Duration_Stretch) 1)))
  (fflush ${name}::requests)
  (let ((reply (readfp ${name}::replies)))
    (cond
     ((string-equal (car reply) "spoken")
      (utt.import.wave utt (${name}::file "speech.wav"))
      (delete-file (${name}::file "speech.wav"))
      (if (cdr reply)
          (mapcar (lambda (segment end) (item.set_feat segment "end" end))
                  (utt.relation.items utt 'Segment) (cdr reply)))
      utt)
     ((string-equal (car reply) "failed")
      (error (string-append "${name}: " (cadr reply))))
     (t
      (set! ${name}::owner nil)
      (error "${name}: voiceclust did not answer; is it installed, and on the PATH?")))))

(define (voice_${name})
  "(voice_${name})
Speak with voiceclust."
  (voice_reset)
${front_end}
  (Parameter.set 'Duration_Stretch 1.0)
  (Parameter.set 'Synth_Method '${name})
  (set! after_synth_hooks default_after_synth_hooks)
  (set! current-voice '${name}))

(proclaim_voice '${name}
  '((language ${language}) (coding utf-8) (description "A voice whose sound voiceclust makes.")))
(provide '${name})
