"""A tiny model set in the shapes that HTS recipes give theirs."""

from hypothesis import strategies as st

PITCH = {"a": 5.0, "e": 5.1, "s": None}
LABELS = [f"{left}-{phone}+{right}" for left in "as" for phone in "aes" for right in "aes"]
HEADER = """~o <StreamInfo> 3 2 1 1 <MSDInfo> 3 0 1 1 <VecSize> 4<NullD><USER><DiagC>
~v "varFloor1" <Variance> 2 0.01 0.01
~w "SWeightall" <SWeights> 3 1 1 0.5
"""
QUESTIONS = 'QS "C-Vowel" {*-a+*,*-e+*,*-o+*}\nQS "C-a" {*-a+*}\nQS "R-s" {*+s}\nQS "L-s" {s-*}\n'
CLUSTER = f"""RO 0 "stats" // outliers
TR 0
{QUESTIONS}
TB 5 mgc_s2_ {{*.state[2].stream[1]}}
TB 5 lf0_s2_ {{*.state[2].stream[2-3]}}
TB 5 all_s3_ {{*.state[3]}}
ST "trees.inf"
"""


def model(label):
    phone = label[2]
    voiced = f"<Mixture> 1 0.9 <Mean> 1 {PITCH[phone]} <Variance> 1 0.5 <Mixture> 2 0.1"
    pitch = f"<NumMixes> 2 {voiced if PITCH[phone] else '<Mixture> 2 1.0'} <Mean> 0 <Variance> 0"
    means = f"{3 * 'aes'.index(phone)} {3 * label.endswith('s')}"
    state = f'~w "SWeightall"\n<Stream> 1 <Mean> 2\n {means}\n<Variance> 2 1 1\n<Stream> 2 {pitch}\n<Stream> 3 {pitch}'
    transitions = "<TransP> 4\n0 1 0 0\n0 .5 .5 0\n0 0 .5 .5\n0 0 0 0"
    return f'~h "{label}"\n<BeginHMM> <NumStates> 4\n<State> 2 {state}\n<State> 3 {state}\n{transitions}\n<EndHMM>\n'


MMF = HEADER + "".join(map(model, LABELS))
STATS = "".join(f'{number:4} "{label}" 2 20.0 30.5\n' for number, label in enumerate(LABELS, 1))


def write_inputs(folder):
    for name, text in {
        "untied.mmf": MMF,
        "stats": STATS,
        "list": "\n".join(LABELS),
        "tie.hed": CLUSTER,
    }.items():
        (folder / name).write_text(text)
    return folder


def mutated(data, original):
    """`original` with a few stretches cut, replaced or repeated."""
    content = bytearray(original)
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        stretch = slice(start, start + data.draw(st.sampled_from([0, 1, 1, 5, 60, 1 << 30])))
        filler = st.sampled_from(
            [b"", b"0", b"9", b"-", b'"', b"{", b"~", b"\n", b"nan", content[stretch] * 2]
        )
        content[stretch] = data.draw(filler | st.binary(max_size=3))
    return bytes(content)
