// Package protofield reads the fields of a protobuf message in place, for those who need a few of them at a high rate.
// It knows no message's definition.
package protofield

import (
	"iter"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field is a number or, for a string or a message, bytes that point into what is read. The other of the two is empty.
type Field struct {
	Uint  uint64
	Bytes []byte
}

// Reader keeps the first error, so that a message and those inside it are checked once.
type Reader struct{ Err error }

// Fields visits the fields of a message by their numbers, up to the first that is damaged.
func (r *Reader) Fields(message []byte) iter.Seq2[protowire.Number, Field] {
	return func(yield func(protowire.Number, Field) bool) {
		for len(message) > 0 && r.Err == nil {
			number, field, size := first(message)
			if size < 0 {
				r.Err = protowire.ParseError(size)
				return
			}
			message = message[size:]
			if !yield(number, field) {
				return
			}
		}
	}
}

func first(message []byte) (number protowire.Number, field Field, size int) {
	number, kind, tag := protowire.ConsumeTag(message)
	if tag < 0 {
		return 0, field, tag
	}
	switch kind {
	case protowire.VarintType:
		field.Uint, size = protowire.ConsumeVarint(message[tag:])
	case protowire.BytesType:
		field.Bytes, size = protowire.ConsumeBytes(message[tag:])
	case protowire.Fixed32Type, protowire.Fixed64Type, protowire.StartGroupType, protowire.EndGroupType:
		size = protowire.ConsumeFieldValue(number, kind, message[tag:])
	default:
		size = -1
	}
	if size < 0 {
		return 0, field, size
	}
	return number, field, tag + size
}

// Get returns one field of a message, which is empty if the message lacks it.
func (r *Reader) Get(message []byte, wanted protowire.Number) (found Field) {
	for number, field := range r.Fields(message) {
		if number == wanted {
			found = field
		}
	}
	return found
}

// Time reads a google.protobuf.Timestamp. One that is empty is the zero time.
func (r *Reader) Time(message []byte) time.Time {
	if len(message) == 0 {
		return time.Time{}
	}
	return time.Unix(int64(r.Get(message, 1).Uint), int64(r.Get(message, 2).Uint))
}
