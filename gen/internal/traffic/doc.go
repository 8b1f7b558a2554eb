// Package traffic reads captured events and validates them against a catalog.
//
// It streams its input in bounded memory, validates on all cores, and reports
// in the order of the input. The validate and learn commands both use it.
package traffic
