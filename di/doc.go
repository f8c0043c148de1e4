// Package di declares modules of constructors, checks their wiring, and builds them in one fx application.
//
// Declaring is apart from building. [NewModule] and its options only record, and most programs give their modules to
// topology.New and leave the rest to the engine. Without a topology, [Invoke] calls one function with what it needs,
// and [New] returns a [Container] to boot and to stop.
//
// Constructors are fx constructors. They may take fx.Lifecycle, *zap.Logger, fx.In structs, [Optional] and [Group], and
// return several values, fx.Out structs and a final error.
package di
