// Package nimbus is a client for the part of Nimbus's Thrift service that submits, lists and controls topologies.
//
// Field numbers in `thrift` tags are those of storm.thrift in Storm 2.8.
package nimbus
