# Runs for ever: fills an array of random length, at a random address, with random words; sorts it;
# and takes a CRC of bytes picked by the CRC so far. The memory map is in firmware_memory.v.
#
#   s0 the port    s1 the array    s2 its end    s3 the CRC    s4 its polynomial

        lui   s0, 0x80000
        addi  s3, zero, -1
        lui   s4, 0xedb88
        addi  s4, s4, 0x320
again:  jal   ra, place
        jal   ra, fill
        jal   ra, sort
        jal   ra, digest
        jal   zero, again

# 8 to 23 words, starting between 0x1000 and 0x2ffc.
place:  lw    t0, 0(s0)
        xor   t0, t0, s3
        srli  s1, t0, 19
        andi  s1, s1, -4
        lui   t1, 0x1
        add   s1, s1, t1
        andi  t0, t0, 0x3c
        addi  t0, t0, 32
        add   s2, s1, t0
        sw    s1, 0(s0)
        jalr  zero, 0(ra)

fill:   addi  t0, s1, 0
        addi  t2, s3, 0
next:   lw    t1, 0(s0)
        add   t2, t2, t1
        srai  t1, t2, 7
        xor   t2, t2, t1
        slli  t1, t2, 9
        xor   t2, t2, t1
        sw    t2, 0(t0)
        addi  t0, t0, 4
        bne   t0, s2, next
        jalr  zero, 0(ra)

# An insertion sort of signed words. It reports the least.
sort:   addi  t0, s1, 4
take:   lw    t2, 0(t0)
        addi  t1, t0, 0
slide:  lw    a0, -4(t1)
        bge   t2, a0, insert
        sw    a0, 0(t1)
        addi  t1, t1, -4
        bltu  s1, t1, slide
insert: sw    t2, 0(t1)
        addi  t0, t0, 4
        bltu  t0, s2, take
        lw    a0, 0(s1)
        sw    a0, 0(s0)
        jalr  zero, 0(ra)

# Feeds one byte of each word to CRC-32, overwrites that byte, and reports the CRC plus the word's top half.
digest: addi  t0, s1, 0
word:   andi  t1, s3, 3
        add   t1, t0, t1
        lbu   a0, 0(t1)
        xor   s3, s3, a0
        addi  t2, zero, 8
bit:    andi  a0, s3, 1
        srli  s3, s3, 1
        beq   a0, zero, even
        xor   s3, s3, s4
even:   addi  t2, t2, -1
        bne   t2, zero, bit
        sb    s3, 0(t1)
        lh    a0, 2(t0)
        add   a0, a0, s3
        sw    a0, 0(s0)
        addi  t0, t0, 4
        bltu  t0, s2, word
        jalr  zero, 0(ra)
