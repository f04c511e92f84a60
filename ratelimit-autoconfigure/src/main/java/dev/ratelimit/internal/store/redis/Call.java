package dev.ratelimit.internal.store.redis;

import dev.ratelimit.Decision;
import dev.ratelimit.internal.Digests;
import dev.ratelimit.internal.store.guard.Request;
import dev.ratelimit.store.Charge;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A batch of requests as one call of the script. Both directions are little-endian doubles, with
 * two-byte numbers (marked #) where those are enough.
 *
 * <p>The argument: the Redis time after which not to run (or {@link #WITHOUT_TIME}), the time to
 * decide at (or -1 for Redis's), the least TTL, how many {@link Terms} (#) and how many charges
 * (#); then the terms; then for each charge its key (#), its terms (#) and how many charges of its
 * request follow (#).
 *
 * <p>The reply: Redis's time and the time decided at (or -1 if too late); for each charge its delay
 * (or minus its wait, if refused), remaining, reset (or -1 if it failed), and the receipt of an
 * admission or how long a refusal stays as it is; and after any trouble, the keys (#) that were
 * repaired, a zero (#) and the text of any error.
 */
final class Call {

  /** Lua unpacks at most 8,000 values, and a longer script would hold up other clients. */
  static final int MAX_CHARGES = 256;

  /**
   * As the time after which not to run: the script does not call {@code TIME}. The time to decide
   * at must then be given, and the reply repeats it as Redis's.
   */
  static final long WITHOUT_TIME = -1;

  private static final int HEAD_BYTES = 3 * Double.BYTES + 2 * Short.BYTES;
  private static final int REPLY_FIELDS = 4;

  private record Key(String keyspace, String client) {}

  final byte[][] keys;
  final byte[] argument;
  private final List<Request> requests;
  private final Script script;
  private final int chargeCount;

  Call(
      List<Request> requests, Script script, KeyNames names, long notAfter, long now, long minTtl) {
    this.requests = requests;
    this.script = script;
    int count = 0;
    for (Request request : requests) {
      count += request.charges.size();
    }
    chargeCount = count;
    var digests = new Digests();
    Map<Key, Integer> keyNumbers = new HashMap<>(2 * count);
    Map<Terms, Integer> termsNumbers = new LinkedHashMap<>();
    byte[][] found = new byte[count][];
    ByteBuffer charges = littleEndian(new byte[3 * Short.BYTES * count]);
    Terms last = null;
    int lastNumber = 0;
    for (Request request : requests) {
      int following = request.charges.size();
      for (Charge charge : request.charges) {
        int key = numberOf(new Key(charge.keyspace().id(), charge.key()), keyNumbers);
        if (found[key - 1] == null) {
          found[key - 1] = names.of(charge, digests);
        }
        Terms terms = Terms.of(request, charge);
        if (!terms.equals(last)) {
          last = terms;
          lastNumber = numberOf(terms, termsNumbers);
        }
        charges.putShort((short) key).putShort((short) lastNumber).putShort((short) --following);
      }
    }
    keys = Arrays.copyOf(found, keyNumbers.size());
    int bytes = HEAD_BYTES + charges.capacity();
    for (Terms terms : termsNumbers.keySet()) {
      bytes += terms.bytes();
    }
    argument = new byte[bytes];
    ByteBuffer out = littleEndian(argument);
    put(out, notAfter, now, minTtl);
    out.putShort((short) termsNumbers.size()).putShort((short) count);
    long roughTime = roughTime(notAfter, now);
    termsNumbers.keySet().forEach(each -> each.write(out, script, roughTime));
    out.put(charges.flip());
  }

  /** The best guess at the time that the script will decide at, however wrong this clock is. */
  private static long roughTime(long notAfter, long now) {
    return now >= 0 ? now : notAfter < Long.MAX_VALUE ? notAfter : System.currentTimeMillis();
  }

  /** Lua counts from 1. */
  private static <T> int numberOf(T item, Map<T, Integer> numbers) {
    Integer known = numbers.putIfAbsent(item, numbers.size() + 1);
    return known != null ? known : numbers.size();
  }

  static void put(ByteBuffer out, long... numbers) {
    for (long number : numbers) {
      out.putDouble((double) number);
    }
  }

  private static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static DoubleBuffer doubles(byte[] bytes) {
    return littleEndian(bytes).asDoubleBuffer();
  }

  static long redisTime(byte[] reply) {
    return (long) doubles(reply).get(0);
  }

  static boolean cameTooLate(byte[] reply) {
    return doubles(reply).get(1) < 0;
  }

  /** Gives each request its answer. */
  void answer(byte[] reply) {
    DoubleBuffer in = doubles(reply);
    long now = (long) in.get(1);
    String error = readTrouble(reply);
    int at = 2;
    for (Request request : requests) {
      var decisions = new Decision[request.charges.size()];
      boolean failed = false;
      for (int i = 0; i < decisions.length; i++, at += REPLY_FIELDS) {
        long delay = (long) in.get(at);
        long reset = (long) in.get(at + 2);
        failed |= reset < 0;
        if (failed) {
          continue;
        }
        Charge charge = request.charges.get(i);
        long last = (long) in.get(at + 3);
        decisions[i] =
            new Decision(
                delay >= 0 ? Decision.Status.ALLOWED : charge.refusal(),
                charge.quota().limit(),
                Math.max(0, (long) in.get(at + 1)),
                Math.abs(delay),
                reset,
                now,
                delay >= 0 ? last : 0);
        if (delay < 0) {
          request.refusalIsSteadyFor(i, charge.keyspace().algorithm().holdsInFlight() ? 0 : last);
        }
      }
      if (failed) {
        request.fail(new IllegalStateException(error));
      } else {
        request.answer(Arrays.asList(decisions));
      }
    }
  }

  /** Logs the keys that were repaired, and returns the text of any error. */
  private String readTrouble(byte[] reply) {
    int start = Double.BYTES * (2 + REPLY_FIELDS * chargeCount);
    if (start == reply.length) {
      return "";
    }
    ByteBuffer in = littleEndian(reply).position(start);
    for (int key = in.getShort(); key != 0; key = in.getShort()) {
      script.repaired(keys[key - 1]);
    }
    return StandardCharsets.UTF_8.decode(in).toString();
  }
}
