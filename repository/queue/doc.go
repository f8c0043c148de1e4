// Package queue keeps named queues of work in the program's database, for any number of processes to share.
//
// [Queue.Enqueue] joins the caller's transaction, which makes the queue an outbox. A [Consumer] leases items, and
// keeps its leases for as long as its process lives; a dead one's items go to the others. Items with one key are
// with one consumer at a time, in order. Delivery is at least once, and [Complete] makes an item's effects on the
// database happen exactly once.
package queue
