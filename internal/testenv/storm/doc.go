// Package storm runs a real Apache Storm cluster for tests, benchmarks and developers: ZooKeeper, Nimbus and one
// supervisor, from the jars that .ci/install-storm installs.
//
// Storm's daemons listen on every interface, and no setting changes that. So the calling program first runs itself
// again in Linux namespaces of its own (see [Isolate]), where the only interface is loopback. Whatever it starts
// there, be it Storm, Postgres or a submitting program, can reach the rest and nothing else, and dies with it.
// Any number of such programs can run at once.
package storm
