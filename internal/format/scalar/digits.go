package scalar

const eachByte = 0x0101010101010101

// NonDigits flags the bytes of a word that are not digits. Only the first flag is exact.
func NonDigits(word uint64) uint64 {
	word ^= '0' * eachByte
	return (word + 0x76*eachByte | word) & (0x80 * eachByte)
}

// JoinDigits returns the number that the first count bytes of a little-endian word spell.
func JoinDigits(word uint64, count int) uint64 {
	// Move the digits to the top, then join them in pairs, fours and all eight.
	word = word << (64 - 8*uint(count)) & (0x0f * eachByte)
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}
