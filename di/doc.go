// Package di declares modules of constructors, checks their wiring, and builds them in one fx application.
//
// Declaring is apart from building. [NewModule] and its options only record; [New] binds configuration and reports
// every wiring fault without running a constructor; [Container.Boot] builds the singletons and runs their start hooks.
// From then on the container is read-only: [Resolve] reads a frozen map, and a [Scope] makes what one task owns.
//
// Constructors are fx constructors. They may take fx.Lifecycle, *zap.Logger, fx.In structs, [Optional] and [Group],
// and return several values, fx.Out structs and a final error.
package di
