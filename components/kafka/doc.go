// Package kafka reads and writes Kafka topics, on franz-go.
//
// [AddSpout] joins a consumer group, and commits only what has been acked without gaps. [AddSink] acks a tuple once
// the broker has. Values are JSON unless [Decode] or [Encode] says otherwise. docs/kafka.md lists the keys.
package kafka
