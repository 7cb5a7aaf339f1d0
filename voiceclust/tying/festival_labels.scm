
;; The voice's trees ask about voiceclust's labels, not Festival's own. What follows writes those.

;; Each of Festival's phones, as the labels spell it.
(set! ${name}::spellings '(${spellings}))
;; The text that starts each field, and its feature.
(set! ${name}::fields '(
${fields}))
;; The fields of the user's own features, which text does not give.
(set! ${name}::unknown_fields ${unknown_fields})
(set! ${name}::escapes '(${escapes}))
;; Whether the corpus's files had syllables, and whether they had words. Where not, voiceclust derived them.
(set! ${name}::had_syllables ${had_syllables})
(set! ${name}::had_words ${had_words})
;; Each consonant, and what it may precede at the start of a syllable.
(set! ${name}::onsets '(
${onsets}))

(define (${name}::spelling phone)
  (cadr (or (assoc_string phone ${name}::spellings) '(nil "${no_phone}"))))

(define (${name}::escape value)
  (apply string-append
         (mapcar (lambda (letter) (cadr (or (assoc_string letter ${name}::escapes) (list letter letter))))
                 (symbolexplode (format nil "%s" value)))))

(define (${name}::label segment)
  (apply string-append
         (append (mapcar (lambda (place) (string-append (car place) (${name}::spelling (item.feat segment (cadr place)))))
                         '(("" "pp.name") ("^" "p.name") ("-" "name") ("+" "n.name") ("=" "nn.name")))
                 (mapcar (lambda (field) (string-append (car field) (${name}::escape (item.feat segment (cadr field)))))
                         ${name}::fields)
                 (list ${name}::unknown_fields))))

(define (${name}::is_vowel segment)
  (string-equal (item.feat segment "ph_vc") "+"))

(define (${name}::syllables backwards)
  "A word's segments, last first, as its syllables in order. A vowel takes the longest onset that it may."
  (let ((syllables nil) (current nil) (has_vowel nil))
    (mapcar
     (lambda (segment)
       (let ((next (if (and current (not (${name}::is_vowel (car current)))) (item.name (car current)) "vowel")))
         (if (and has_vowel (not (member_string next (cdr (assoc_string (item.name segment) ${name}::onsets)))))
             (begin (set! syllables (cons current syllables)) (set! current nil) (set! has_vowel nil))))
       (set! current (cons segment current))
       (set! has_vowel (or has_vowel (${name}::is_vowel segment))))
     backwards)
    (if (or has_vowel (not syllables))
        (cons current syllables)
        (cons (append current (car syllables)) (cdr syllables)))))

(define (${name}::add_word copy backwards pbreak)
  "Add the word whose segments are BACKWARDS to the utterance COPY, and to its last phrase."
  (let ((word (utt.relation.append copy 'Word (list "word" (list (list "pbreak" pbreak)))))
        (punc (item.feat (car backwards) "R:SylStructure.parent.parent.R:Token.parent.punc")))
    (item.append_daughter (utt.relation.append copy 'Token (list "token" (list (list "punc" punc)))) word)
    (item.append_daughter (utt.relation.last copy 'Phrase) word)
    (set! word (utt.relation.append copy 'SylStructure word))
    (mapcar
     (lambda (segments)
       (let ((syllable (item.append_daughter word (utt.relation.append copy 'Syllable '("syl" ((stress 0)))))))
         (mapcar
          (lambda (segment)
            (if (and (${name}::is_vowel segment) (not (equal? 0 (item.feat segment "R:SylStructure.parent.stress"))))
                (item.set_feat syllable "stress" 1))
            (item.append_daughter syllable (utt.relation.append copy 'Segment (list (item.name segment)))))
          segments)))
     (${name}::syllables backwards))))

(define (${name}::is_pause segment)
  (or (not segment) (not (item.relation.parent segment 'SylStructure))))

(define (${name}::restructured utt)
  "A copy of UTT with the syllables, words and phrases that voiceclust derives from phones and pauses."
  (let ((copy (Utterance Text "")) (backwards nil) (word "R:SylStructure.parent.parent.id"))
    (mapcar (lambda (relation) (utt.relation.create copy relation))
            '(Token Word Phrase Syllable Segment SylStructure IntEvent Intonation))
    (mapcar
     (lambda (segment)
       (let ((next (item.next segment)))
         (cond
          ((${name}::is_pause segment) (utt.relation.append copy 'Segment (list (item.name segment))))
          (t
           (if (${name}::is_pause (item.prev segment)) (utt.relation.append copy 'Phrase '("B")))
           (set! backwards (cons segment backwards))
           (if (or (${name}::is_pause next)
                   (and ${name}::had_words (not (string-equal (item.feat segment word) (item.feat next word)))))
               (begin
                 (${name}::add_word copy backwards (if (${name}::is_pause next) "B" "NB"))
                 (set! backwards nil)))))))
     (utt.relation.items utt 'Segment))
    (if (utt.relation.last copy 'Word)
        (begin
          (item.set_feat (utt.relation.last copy 'Word) "pbreak" "BB")
          (item.set_name (utt.relation.last copy 'Phrase) "BB")))
    copy))

(define (${name}::labels utt)
  "(${name}::labels UTT)
The full-context label of each segment."
  (let ((structured (if ${name}::had_syllables utt (${name}::restructured utt))))
    (mapcar ${name}::label (utt.relation.items structured 'Segment))))

(define (${name}::with_own_labels utt)
  (let ((segments (utt.relation.items utt 'Segment)) (names nil))
    (set! hts_output_params (list (list "-labelstring" (${name}::labels utt))))
    ;; The engine gives a segment its time only if it has the name that its label has.
    (set! names (mapcar item.name segments))
    (mapcar (lambda (segment) (item.set_name segment (${name}::spelling (item.name segment)))) segments)
    (HTS_Synthesize utt)
    (mapcar item.set_name segments names)
    utt))
