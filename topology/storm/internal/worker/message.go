package worker

import (
	"encoding/binary"
	"errors"
)

// A message is the one field of a Storm tuple: what one task's engine says to another's.
type message struct {
	kind   messageKind
	edge   uint32 // among the inputs of the link's target
	start  int64  // when the process at the link's sending end started
	number uint64
	tuples []byte
}

type messageKind uint8

const (
	encodedBatch messageKind = iota + 1 // tuples holds it
	handedBatch                         // it waits in this process, under number
	ping                                // asks for an answer to number once the target has got this far
	pong                                // that answer, if a bolt has asked
	pauseMark                           // the topology is deactivated, so sinks should write what they have
	endMark                             // the sender has sent all that it is going to
)

const messageHeader = 21

func (m message) append(buf []byte) []byte {
	buf = append(buf, byte(m.kind))
	buf = binary.BigEndian.AppendUint32(buf, m.edge)
	buf = binary.BigEndian.AppendUint64(buf, uint64(m.start))
	buf = binary.BigEndian.AppendUint64(buf, m.number)
	return append(buf, m.tuples...)
}

func parseMessage(data []byte) (message, error) {
	if len(data) < messageHeader || data[0] < byte(encodedBatch) || data[0] > byte(endMark) {
		return message{}, errors.New("a tuple is not one of Upspout's")
	}
	return message{
		kind:   messageKind(data[0]),
		edge:   binary.BigEndian.Uint32(data[1:]),
		start:  int64(binary.BigEndian.Uint64(data[5:])),
		number: binary.BigEndian.Uint64(data[13:]),
		tuples: data[messageHeader:],
	}, nil
}
