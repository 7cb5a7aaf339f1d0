"""The parts of a Festival voice's definition that every kind of exported voice shares."""

import re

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


def identifier(name: str) -> str:
    """`name` as a symbol in Scheme and C."""
    plain = re.sub(r"[^A-Za-z0-9_]", "_", name)
    return plain if plain[:1].isalpha() else f"v{plain}"
