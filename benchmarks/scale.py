"""A build of 25 hours beside one of a tenth of that, and the share of a build that workers cannot take."""

import os
import shutil
import time
from dataclasses import dataclass, field

import voiceclust as vc
from benchmarks.corpora import day_of_speech, name_list
from benchmarks.harness import measure, places_from_arguments, voiceclust


@dataclass(frozen=True)
class TimingExecutor(vc.Executor):
    """Runs every task here, and notes how long each took."""

    tasks: dict[str, list[float]] = field(default_factory=dict)

    def map(self, function, items, *, label, total=None):
        def timed(item):
            start = time.perf_counter()
            result = function(item)
            self.tasks.setdefault(label, []).append(time.perf_counter() - start)
            return result

        return super().map(timed, items, label=label, total=total)


def main():
    places, _ = places_from_arguments(__doc__)
    folder, names = day_of_speech(places)
    cache = places.work / "scale-cache"
    os.environ["VOICECLUST_CACHE"] = str(cache)
    output = places.work / "scale.voice"

    def forget():
        shutil.rmtree(cache, ignore_errors=True)

    print(
        "| hours | units | from audio, s | MB | cached, s | MB | voice, MB |\n|--:|--:|--:|--:|--:|--:|--:|"
    )
    for count in (len(names), len(names) // 10):
        only = name_list(places.work / "scale.list", names[:count])
        command = voiceclust("build", folder, "--only", only, "-o", output)
        cells = [*measure(command, before=forget), *measure(command), output.stat().st_size / 1e6]
        voice = vc.open_voice(output)
        hours = sum(voice.recordings.seconds) / 3600
        print(
            f"| {hours:.1f} | {len(voice.array('type')):,} | "
            + " | ".join(f"{cell:.1f}" for cell in cells)
            + " |",
            flush=True,
        )

    forget()
    executor, start = TimingExecutor(workers=1), time.perf_counter()
    vc.build(folder, output, only=only, executor=executor)
    whole = time.perf_counter() - start
    serial = whole - sum(map(sum, executor.tasks.values()))
    print(
        f"\n{hours:.1f} hours from audio on one core: {whole:.1f} s, serial {serial:.2f} s ({serial / whole:.1%})"
    )
    for label, seconds in executor.tasks.items():
        print(f"{label}: {sum(seconds):.1f} s in {len(seconds)} tasks, the longest {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
