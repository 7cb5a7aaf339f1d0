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

(define (voiceclust_phones_to_pause segment)
  (voiceclust_at_most $phones_to_pause
    (length (voiceclust_speech segment item.next))))

(define (voiceclust_phones_from_pause segment)
  (voiceclust_at_most $phones_from_pause
    (length (voiceclust_speech segment item.prev))))

(define (voiceclust_vowels_to_pause segment)
  (voiceclust_at_most $vowels_to_pause
    (if (voiceclust_is_pause segment)
        0
        (apply + (mapcar (lambda (other) (if (voiceclust_is_vowel other) 1 0))
                         (voiceclust_speech segment item.next))))))

(define (voiceclust_phones_to_stress segment)
  (voiceclust_at_most $phones_to_stress
    (let ((count 0) (other (item.relation segment 'Segment)))
      (while (and other (not (and (voiceclust_is_vowel other)
                                  (string-equal (item.feat other "R:SylStructure.parent.stress") "1"))))
        (set! count (+ count 1))
        (set! other (item.next other)))
      (if other count $phones_to_stress))))

(define (voiceclust_phones_from_word_start segment)
  (voiceclust_at_most $phones_from_word_start
    (voiceclust_rest_of_word segment item.prev)))

(define (voiceclust_phones_to_word_end segment)
  (voiceclust_at_most $phones_to_word_end
    (voiceclust_rest_of_word segment item.next)))

(define (voiceclust_phones_in_word segment)
  (voiceclust_at_most $phones_in_word
    (if (voiceclust_is_pause segment)
        0
        (+ 1 (voiceclust_rest_of_word segment item.prev) (voiceclust_rest_of_word segment item.next)))))

(define (voiceclust_pauses_in_a_row segment)
  (voiceclust_at_most $pauses_in_a_row
    (if (voiceclust_is_pause segment)
        (+ 1 (length (voiceclust_run segment item.prev voiceclust_is_pause))
             (length (voiceclust_run segment item.next voiceclust_is_pause)))
        0)))
