// Package suggest finds the word that a user probably meant.
package suggest

import "strings"

// Closest returns the candidate that word is a likely misspelling of, or "".
// It ignores letter case, and allows an edit distance of 1, or of 2 for a long word.
func Closest(word string, candidates []string) string {
	best, limit := "", 1
	if len(word) >= 8 {
		limit = 2
	}
	lower := strings.ToLower(word)
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) > limit {
			continue
		}
		if d := distance(lower, strings.ToLower(candidate)); d <= limit {
			best, limit = candidate, d-1
		}
	}
	return best
}

// distance returns the optimal string alignment distance: the number of insertions,
// deletions, substitutions and transpositions that turn a into b.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
