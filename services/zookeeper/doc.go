// Package zookeeper keeps one ZooKeeper session for a program, and builds on it a watched subtree that misses no change
// and a leader election.
//
// Import [Module] and take a [*Session]. With no zookeeper.servers the session dials nothing, and
// [Session.Configured] reports false.
package zookeeper
