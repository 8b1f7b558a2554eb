package sqlstore

import (
	"iter"
	"slices"
	"strings"
)

// endsTransaction reports whether any statement in a script would commit, roll
// back or detach the current transaction. ROLLBACK TO a savepoint does not.
func endsTransaction(script string, d *dialect) bool {
	var (
		head      = make([]string, 0, 4) // The first tokens of the current statement.
		previous  string
		inRoutine bool // Inside the body of a trigger or function, which ends with "; END".
	)
	for token := range tokens(script, d) {
		switch {
		case inRoutine:
			inRoutine = !isKeyword(token, "END") || previous != ";" && !isKeyword(previous, "ATOMIC")
		case token == ";":
			if isTransactionEnd(head) {
				return true
			}
			head = head[:0]
		default:
			if len(head) < cap(head) {
				head = append(head, token)
			}
			inRoutine = startsRoutine(head, previous, token, d)
		}
		previous = token
	}
	return isTransactionEnd(head)
}

func isTransactionEnd(head []string) bool {
	switch {
	case len(head) == 0:
		return false
	case isKeyword(head[0], "ROLLBACK"):
		return !slices.ContainsFunc(head, func(token string) bool { return isKeyword(token, "TO") })
	case isKeyword(head[0], "PREPARE"):
		return len(head) > 1 && isKeyword(head[1], "TRANSACTION")
	}
	return isKeyword(head[0], "COMMIT") || isKeyword(head[0], "END") || isKeyword(head[0], "ABORT")
}

// startsRoutine reports whether token starts a part of a CREATE statement that contains semicolons.
func startsRoutine(head []string, previous, token string, d *dialect) bool {
	if !isKeyword(head[0], "CREATE") {
		return false
	}
	if d == postgreSQL {
		return isKeyword(previous, "BEGIN") && isKeyword(token, "ATOMIC")
	}
	return isKeyword(token, "TRIGGER") &&
		(len(head) == 2 || len(head) == 3 && (isKeyword(previous, "TEMP") || isKeyword(previous, "TEMPORARY")))
}

func isKeyword(token, keyword string) bool {
	return len(token) == len(keyword) && strings.EqualFold(token, keyword)
}

// tokens yields the words, quoted texts and punctuation of a script. It skips
// white space and comments.
func tokens(script string, d *dialect) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := script; rest != ""; {
			size, significant := nextToken(rest, d)
			if significant && !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// nextToken returns the length of the token at the start of s, which is not empty.
func nextToken(s string, d *dialect) (size int, significant bool) {
	switch c := s[0]; {
	case c <= ' ':
		return 1, false
	case d == sqlite && strings.HasPrefix(s, "\ufeff"):
		return len("\ufeff"), false
	case strings.HasPrefix(s, "--"):
		line := s[:through(s, 2, "\n")]
		if d == postgreSQL { // It also ends a line at a carriage return.
			return through(line, 2, "\r"), false
		}
		return len(line), false
	case strings.HasPrefix(s, "/*"):
		return blockComment(s, d == postgreSQL), false
	case c == '\'' || c == '"' || c == '`' && d == sqlite:
		return through(s, 1, s[:1]), true // A doubled quote reads as two adjacent tokens.
	case c == '[' && d == sqlite:
		return through(s, 1, "]"), true
	case d == postgreSQL && (strings.HasPrefix(s, "E'") || strings.HasPrefix(s, "e'")):
		return escapeString(s), true
	case d == postgreSQL && c == '$':
		if end := 1 + wordLength(s[1:], false); end < len(s) && s[end] == '$' {
			return through(s, end+1, s[:end+1]), true // A dollar-quoted string.
		}
	}
	return max(1, wordLength(s, s[0] != '$')), true
}

// through returns the offset just past the first closer at or after start, or len(s).
func through(s string, start int, closer string) int {
	if i := strings.Index(s[start:], closer); i >= 0 {
		return start + i + len(closer)
	}
	return len(s)
}

func wordLength(s string, allowDollar bool) int {
	for i := range len(s) {
		c := s[i]
		letter := 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80
		if !letter && (c < '0' || c > '9') && (c != '$' || !allowDollar) {
			return i
		}
	}
	return len(s)
}

func blockComment(s string, nests bool) int {
	depth := 1
	for i := 2; i+1 < len(s); i++ {
		switch pair := s[i : i+2]; {
		case pair == "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		case pair == "/*" && nests:
			depth, i = depth+1, i+1
		}
	}
	return len(s)
}

// escapeString returns the length of a PostgreSQL string like E'it\'s'.
func escapeString(s string) int {
	for i := 2; i < len(s); i++ {
		switch {
		case s[i] == '\\', strings.HasPrefix(s[i:], "''"):
			i++
		case s[i] == '\'':
			return i + 1
		}
	}
	return len(s)
}
