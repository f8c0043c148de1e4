package codec

import (
	"encoding/binary"
	"sync"
	"time"
)

// A time's zone is one of these. All but UTC are followed by the offset and the abbreviation, and a region by its name.
const (
	zoneUTC = iota
	zoneFixed
	zoneLocal
	zoneRegion
)

func appendTime(buf []byte, t time.Time) []byte {
	buf = binary.AppendVarint(buf, t.Unix())
	buf = binary.AppendUvarint(buf, uint64(t.Nanosecond()))
	if t.Location() == time.UTC {
		return append(buf, zoneUTC)
	}
	form := byte(zoneRegion)
	if t.Location() == time.Local {
		form = zoneLocal
	} else if start, end := t.ZoneBounds(); start.IsZero() && end.IsZero() {
		form = zoneFixed
	}
	abbreviation, offset := t.Zone()
	buf = appendString(binary.AppendVarint(append(buf, form), int64(offset)), abbreviation)
	if form == zoneRegion {
		buf = appendString(buf, t.Location().String())
	}
	return buf
}

// time keeps the sender's offset where this machine lacks the zone, or has other rules for it.
func (d *decoder) time() time.Time {
	t := time.Unix(d.varint(), int64(d.uvarint()))
	form := d.uvarint()
	if form == zoneUTC {
		return t.UTC()
	}
	offset, abbreviation := int(d.varint()), d.take(d.uvarint())
	if form == zoneRegion {
		t = t.In(d.zones.region(d.take(d.uvarint())))
	}
	if name, here := t.Zone(); form != zoneFixed && here == offset && name == string(abbreviation) {
		return t
	}
	return t.In(time.FixedZone(string(abbreviation), offset))
}

// maxZones is above the number of regions in the time zone database.
const maxZones = 1024

// zones remembers regions, since loading one reads a file.
type zones struct {
	mu     sync.Mutex
	byName map[string]*time.Location
}

// region returns UTC for a name that this machine doesn't know.
func (z *zones) region(name []byte) *time.Location {
	z.mu.Lock()
	defer z.mu.Unlock()
	if location, ok := z.byName[string(name)]; ok {
		return location
	}
	location, err := time.LoadLocation(string(name))
	if err != nil {
		location = time.UTC
	}
	if z.byName == nil || len(z.byName) == maxZones {
		z.byName = map[string]*time.Location{}
	}
	z.byName[string(name)] = location
	return location
}
