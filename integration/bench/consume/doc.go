// Package consume benchmarks the consumer, the SQL store and the HTTP handler
// on a 1.5 KB event. Each benchmark reports its ratio as a metric:
//
//	go test ./bench/consume -run '^$' -bench .
package consume
