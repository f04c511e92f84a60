package dev.ratelimit.store.redis;

import dev.ratelimit.Decision;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.store.Charge;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A batch of requests as one call of the script. Both directions are little-endian doubles.
 *
 * <p>The argument: the Redis time after which not to run, the time to decide at (or -1 for
 * Redis's), the least TTL and the number of quotas; for each quota its algorithm, limit, window,
 * burst and longest wait; for each charge its operation, key, quota, cost, and the receipt of a
 * refund or the number of charges in its request.
 *
 * <p>The reply: Redis's time and the time decided at (or -1 if too late); for each charge its
 * status, remaining, wait, reset, and the receipt of an admission or how long a refusal stays as it
 * is; and last the text of any error.
 */
final class Call {

  /** Lua unpacks at most 8,000 values, and a longer script would hold up other clients. */
  static final int MAX_CHARGES = 256;

  private static final int FIELDS = 5;
  private static final int FAILED = 3;
  private static final Decision.Status[] STATUSES = {
    Decision.Status.ALLOWED, Decision.Status.REFUSED, Decision.Status.NEVER_FITS
  };

  private record Terms(Algorithm algorithm, Quota quota) {}

  final List<Request> requests;
  final byte[][] keys;
  final byte[] argument;
  private final int chargeCount;

  Call(List<Request> requests, Script script, long notAfter, long now, long minTtl) {
    this.requests = requests;
    int count = 0;
    for (Request request : requests) {
      count += request.keyNames.length;
    }
    chargeCount = count;

    Map<String, Integer> keyNumbers = new HashMap<>(2 * count);
    List<byte[]> keyList = new ArrayList<>(count);
    List<Terms> terms = new ArrayList<>();
    double[] charges = new double[FIELDS * count];
    int at = 0;
    for (Request request : requests) {
      for (int i = 0; i < request.keyNames.length; i++) {
        Charge charge = request.charges.get(i);
        Integer known = keyNumbers.putIfAbsent(request.keyNames[i], keyList.size() + 1);
        if (known == null) {
          keyList.add(request.keyNames[i].getBytes(StandardCharsets.UTF_8));
        }
        boolean checks = request.operation == Request.Operation.ACQUIRE && !charge.takes();
        charges[at++] = checks ? Request.Operation.CHECK.code : request.operation.code;
        charges[at++] = known != null ? known : keyList.size();
        charges[at++] = numberOf(charge, terms);
        charges[at++] = (double) charge.cost();
        charges[at++] =
            request.operation == Request.Operation.REFUND
                ? (double) request.receipt
                : request.keyNames.length;
      }
    }
    keys = keyList.toArray(new byte[0][]);

    argument = new byte[Double.BYTES * (4 + FIELDS * (terms.size() + count))];
    DoubleBuffer out = doubles(argument);
    put(out, notAfter, now, minTtl, terms.size());
    for (Terms each : terms) {
      Quota quota = each.quota();
      put(out, script.numberOf(each.algorithm()), quota.limit(), quota.windowMillis());
      put(out, quota.burst(), quota.maxWaitMillis());
    }
    out.put(charges);
  }

  private static int numberOf(Charge charge, List<Terms> terms) {
    Algorithm algorithm = charge.keyspace().algorithm();
    for (int i = 0; i < terms.size(); i++) {
      if (terms.get(i).algorithm().equals(algorithm)
          && terms.get(i).quota().equals(charge.quota())) {
        return i + 1;
      }
    }
    terms.add(new Terms(algorithm, charge.quota()));
    return terms.size();
  }

  private static void put(DoubleBuffer out, long... numbers) {
    for (long number : numbers) {
      out.put((double) number);
    }
  }

  private static DoubleBuffer doubles(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer();
  }

  static long redisTime(byte[] reply) {
    return (long) doubles(reply).get(0);
  }

  static boolean cameTooLate(byte[] reply) {
    return doubles(reply).get(1) < 0;
  }

  /** Gives each request its answer, after showing it to {@code refusals}. */
  void answer(byte[] reply, RecentRefusals refusals, long sentAt) {
    DoubleBuffer in = doubles(reply);
    long now = (long) in.get(1);
    int at = 2;
    for (Request request : requests) {
      var decisions = new Decision[request.keyNames.length];
      if (in.get(at) == FAILED) {
        request.completeExceptionally(new IllegalStateException(errorText(reply)));
        at += FIELDS * decisions.length;
        continue;
      }
      boolean allFit = true;
      for (int i = 0; i < decisions.length; i++, at += FIELDS) {
        Charge charge = request.charges.get(i);
        Decision.Status status = STATUSES[(int) in.get(at)];
        boolean fits = status == Decision.Status.ALLOWED;
        long last = (long) in.get(at + 4);
        decisions[i] =
            new Decision(
                status,
                charge.quota().limit(),
                (long) in.get(at + 1),
                (long) in.get(at + 2),
                (long) in.get(at + 3),
                now,
                fits ? last : 0);
        if (!fits) {
          allFit = false;
          refusals.remember(charge, decisions[i], sentAt, last);
        }
      }
      if (allFit) {
        refusals.forgetTaken(request.charges);
      }
      request.complete(Arrays.asList(decisions));
    }
  }

  private String errorText(byte[] reply) {
    int start = Double.BYTES * (2 + FIELDS * chargeCount);
    return new String(reply, start, reply.length - start, StandardCharsets.UTF_8);
  }
}
