"""X-SAMPA, and so each language's SAMPA, in terms of IPA."""

import re

STRESS = {'"': "1", "'": "1", "%": "2"}

_PAIRS = r"""
    A ɑ  B β  C ç  D ð  E ɛ  F ɱ  G ɣ  H ɥ  I ɪ  J ɲ  K ɬ  L ʎ  M ɯ  N ŋ  O ɔ  P ʋ  Q ɒ  R ʁ  S ʃ  T θ  U ʊ
    V ʌ  W ʍ  X χ  Y ʏ  Z ʒ  @ ə  { æ  } ʉ  1 ɨ  2 ø  3 ɜ  4 ɾ  5 ɫ  6 ɐ  7 ɤ  8 ɵ  9 œ  & ɶ  ? ʔ
    h\ ɦ  j\ ʝ  l\ ɺ  p\ ɸ  r\ ɹ  s\ ɕ  v\ ʋ  x\ ɧ  z\ ʑ  B\ ʙ  G\ ɢ  H\ ʜ  I\ ᵻ  J\ ɟ  K\ ɮ  L\ ʟ  M\ ɰ
    N\ ɴ  O\ ʘ  R\ ʀ  U\ ᵿ  X\ ħ  @\ ɘ  3\ ɞ  ?\ ʕ  <\ ʢ  >\ ʡ  !\ ǃ  |\ ǀ  |\|\ ǁ  =\ ǂ  P\ r̝  Q\ r̝̊
    d` ɖ  l` ɭ  n` ɳ  r` ɽ  r\` ɻ  s` ʂ  t` ʈ  z` ʐ  b_< ɓ  d_< ɗ  g_< ɠ  J\_< ʄ  G\_< ʛ
    : ː  :\ ˑ  ` ˞  ' ʲ  _j ʲ  _h ʰ  _w ʷ  _G ˠ  _?\ ˤ  _> ʼ  _n ⁿ  _l ˡ
    _T ˥  _H ˦  _M ˧  _L ˨  _B ˩  _R ˩˥  _F ˥˩  _/ ˩˥  _\ ˥˩  _1 ¹  _2 ²  _3 ³  _4 ⁴  _5 ⁵  _6 ⁶
    ~ ◌̃  _~ ◌̃  = ◌̩  _= ◌̩  _^ ◌̯  _0 ◌̥  _v ◌̬  _t ◌̤  _k ◌̰  _d ◌̪  _a ◌̺  _m ◌̻  _N ◌̼  _} ◌̚  _e ◌̴  _" ◌̈  _x ◌̽
    _X ◌̆  _+ ◌̟  _- ◌̠  _r ◌̝  _o ◌̞  _A ◌̘  _q ◌̙  _O ◌̹  _c ◌̜  _ ◌͡  ) ◌͡
""".replace("◌", "").split()
# P\ and Q\ are Czech SAMPA's two forms of ř.
_IPA = dict(zip(_PAIRS[0::2], _PAIRS[1::2], strict=True))
_TOKEN = re.compile("|".join([*map(re.escape, sorted(_IPA, key=len, reverse=True)), "[a-z]"]))


def to_ipa(symbol: str) -> str | None:
    """None if the symbol has a character that X-SAMPA lacks.

    >>> to_ipa("tS_h"), to_ipa("{:")
    ('tʃʰ', 'æː')
    """
    tokens = _TOKEN.findall(symbol)
    return "".join(_IPA.get(token, token) for token in tokens) if "".join(tokens) == symbol else None
