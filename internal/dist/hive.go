package dist

import "encoding/binary"

const (
	hiveBlock = 4096
	// Cells are addressed from the start of the first bin. Their sizes are multiples of 8.
	rootCell     = 32
	securityCell = rootCell + 88
	freeCell     = securityCell + 112
	noCell       = 0xffffffff
)

// emptyHive returns a registry hive with nothing but a root key. Windows Server 2025 imports no base layer without valid hives.
func emptyHive() []byte {
	hive := make([]byte, 2*hiveBlock)
	header, bin := hive[:hiveBlock], hive[hiveBlock:]

	copy(header, "regf")
	putWords(header[4:], 1, 1)                                // equal sequence numbers: no write was cut short
	putWords(header[20:], 1, 3, 0, 1, rootCell, hiveBlock, 1) // version 1.3, a primary file, its format, the root, the bins' size, clustering
	var checksum uint32
	for at := 0; at < 508; at += 4 {
		checksum ^= binary.LittleEndian.Uint32(header[at:])
	}
	putWords(header[508:], checksum)

	copy(bin, "hbin")
	putWords(bin[4:], 0, hiveBlock)

	const rootName, rootFlags = "ROOT", 0x2c // the hive's entry, not to be deleted, with an ASCII name
	key := allocate(bin, rootCell, securityCell, "nk")
	binary.LittleEndian.PutUint16(key[2:], rootFlags)
	putWords(key[16:], noCell, 0, 0, noCell, noCell, 0, noCell, securityCell, noCell) // parent, subkeys, values, security, class
	putWords(key[72:], uint32(len(rootName)))
	copy(key[76:], rootName)

	descriptor := systemOnlyDescriptor()
	security := allocate(bin, securityCell, freeCell, "sk")
	putWords(security[4:], securityCell, securityCell, 1, uint32(len(descriptor))) // a ring of one, used by one key
	copy(security[20:], descriptor)

	putWords(bin[freeCell:], hiveBlock-freeCell)
	return hive
}

// allocate marks a cell as used, by a negative size, and returns its content.
func allocate(bin []byte, start, end uint32, signature string) []byte {
	putWords(bin[start:], start-end)
	copy(bin[start+4:], signature)
	return bin[start+4 : end]
}

// systemOnlyDescriptor is O:SYG:SYD:(A;CI;KA;;;SY) in self-relative form.
func systemOnlyDescriptor() []byte {
	const owner, group, accessList, size = 20, 32, 44, 72
	system := []byte{1, 1, 0, 0, 0, 0, 0, 5, 18, 0, 0, 0} // S-1-5-18
	descriptor := make([]byte, size)
	putWords(descriptor, 0x8004_0001, owner, group, 0, accessList) // self-relative, with a DACL, revision 1
	copy(descriptor[owner:], system)
	copy(descriptor[group:], system)
	// A list of 28 bytes and revision 2 with one entry: 20 bytes, inherited by subkeys, allowing KEY_ALL_ACCESS.
	putWords(descriptor[accessList:], 28<<16|2, 1, 20<<16|0x0200, 0xf003f)
	copy(descriptor[accessList+16:], system)
	return descriptor
}

func putWords(to []byte, words ...uint32) {
	for i, word := range words {
		binary.LittleEndian.PutUint32(to[4*i:], word)
	}
}
