"""A table of jobs: what each cost mien, and that as a ratio to its rivals."""

from mien_export.evaluation.bench.processes import Usage


def print_heading(title: str, unit: str, *, with_other_mien: bool) -> None:
    heading = f"\n{title:<36}{unit:>14}{'peak MB':>9}{'/ MediaPipe':>13}"
    if with_other_mien:
        heading += f"{'/ other mien':>14}{'its peak MB':>13}"
    print(heading, flush=True)


def print_row(job: str, mien: Usage, mediapipe: Usage, other_mien: Usage | None) -> None:
    row = f"{job:<36}{mien.processor_s:>14.3f}{mien.peak_mb:>9.0f}"
    row += f"{mien.processor_s / mediapipe.processor_s:>13.2f}"
    if other_mien:
        row += f"{mien.processor_s / other_mien.processor_s:>14.2f}{other_mien.peak_mb:>13.0f}"
    print(row, flush=True)
