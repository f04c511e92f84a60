package dev.ratelimit.algorithm;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/** Numbers from 0 up, seven bits a byte and lowest first. A set top bit says that more follow. */
final class Varints {

  private Varints() {}

  static void write(DataOutput out, long number) throws IOException {
    for (; number >>> 7 != 0; number >>>= 7) {
      out.writeByte((int) number | 0x80);
    }
    out.writeByte((int) number);
  }

  /** A number of permits or entries. */
  static int readInt(DataInput in) throws IOException {
    return Math.toIntExact(read(in));
  }

  static long read(DataInput in) throws IOException {
    long number = 0;
    for (int shift = 0; shift < 56; shift += 7) {
      byte next = in.readByte();
      number |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return number;
      }
    }
    throw new IOException("A number is too long");
  }
}
