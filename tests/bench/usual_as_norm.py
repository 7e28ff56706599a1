"""AS-norm as it is usually scripted: a full product, a full sort, and a loop over the trials."""

import sys

import numpy as np

embeddings_path, cohort_path, trials_path, top, output_path = sys.argv[1:]
stored, cohort = np.load(embeddings_path), np.load(cohort_path)["vectors"]
row_of = {name: row for row, name in enumerate(stored["ids"].tolist())}
vectors = stored["vectors"]
vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
cohort /= np.linalg.norm(cohort, axis=1, keepdims=True)

highest = np.sort(vectors @ cohort.T, axis=1)[:, -int(top) :]
means, deviations = highest.mean(axis=1), highest.std(axis=1)

with open(trials_path) as trials, open(output_path, "w") as output:
    for line in trials:
        _, model, test = line.split()
        a, b = row_of[model], row_of[test]
        score = vectors[a] @ vectors[b]
        normalized = ((score - means[a]) / deviations[a] + (score - means[b]) / deviations[b]) / 2
        output.write(f"{model} {test} {normalized:.6f}\n")
