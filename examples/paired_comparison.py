"""Do people blink more in the stressful half of an interview?"""

from scipy.stats import ttest_rel

import mien

study = mien.analyze_study("interviews", "results", spans="spans.csv")
rows = study.conditions[study.conditions["flag"].isna()]
rates = rows.pivot(index="participant", columns="condition", values="blink_per_min")
pairs = rates[["neutral", "stress"]].dropna()
print(pairs, ttest_rel(pairs["stress"], pairs["neutral"]), sep="\n")
axes = pairs.T.plot(marker="o", xticks=[0, 1], ylabel="blinks a minute")
axes.figure.savefig("blinks.png")
