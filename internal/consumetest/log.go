package consumetest

import (
	"log/slog"
	"strings"
	"sync"
)

// A Log collects log lines. It can be read while other goroutines write to it.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

// Logger returns a text logger at the default level that writes to l.
func (l *Log) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

// Write implements [io.Writer].
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

// String returns all that was logged so far.
func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Count returns how often text was logged.
func (l *Log) Count(text string) int { return strings.Count(l.String(), text) }
