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
          (set! end (+ end (if (< seconds $shortest) $shortest seconds)))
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
