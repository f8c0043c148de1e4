// Package wiring is the container behind package di: it checks what modules declare, and builds it in one fx application.
//
// [New] binds configuration and reports every fault without running a constructor. [Container.Boot] builds the
// singletons and runs their start hooks. From then on the container is read-only: a look-up reads a frozen map, and a
// [Scope] makes what one task owns.
package wiring
