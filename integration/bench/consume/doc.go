// Package consume benchmarks the consumer, the SQL store and the transports
// on 256 varied events. Each benchmark reports its ratio as a metric:
//
//	go test ./bench/consume -run '^$' -bench .
package consume
