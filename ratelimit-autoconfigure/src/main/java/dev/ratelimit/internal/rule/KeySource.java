package dev.ratelimit.internal.rule;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Where a rule's key comes from, and how that key is stored and written.
 *
 * <p>A source's own value is stored as it stands. Anything else, such as the address that a missing
 * value falls back to, starts with NUL and a tag. An own value that starts with NUL gets a tag too,
 * so no caller can send another's key.
 */
public abstract class KeySource {

  static final String TAG = "\0";

  /** Whether the text starts with the mark. Few keys have one, and their first character tells. */
  static boolean hasMark(String text, String mark) {
    return !text.isEmpty() && text.charAt(0) == mark.charAt(0) && text.startsWith(mark);
  }

  /** The stored key of a request. */
  abstract String keyOf(Caller caller);

  /** The stored key for a written one. */
  abstract String keyFor(String written);

  /** The stored key for a value that an annotation's expression gave, which may be a caller's. */
  abstract String keyOfValue(String value);

  /** The reverse of {@link #keyFor}. */
  abstract String written(String stored);

  /** Like {@link #written}, without what may be a secret. */
  abstract String masked(String stored);

  /** The stored key of a caller that has no value but its address. */
  String keyOfAddress(String address) {
    return TAG + "ip:" + address;
  }

  /** The values that the key is made of. */
  public abstract List<SingleSource> parts();

  /** Whether a request has no key until it is authenticated. */
  public final boolean needsUser() {
    return parts().stream().anyMatch(SingleSource::readsUser);
  }

  /** Whether the key is one value of that kind. */
  public boolean is(SingleSource.Kind kind) {
    return false;
  }

  /** Whether all callers share one key. */
  public final boolean isGlobal() {
    return is(SingleSource.Kind.GLOBAL);
  }

  /** Whether both read the same values from a request. */
  final boolean readsAs(KeySource other) {
    List<SingleSource> ours = parts();
    List<SingleSource> theirs = other.parts();
    return ours.size() == theirs.size()
        && IntStream.range(0, ours.size()).allMatch(i -> ours.get(i).isSameValue(theirs.get(i)));
  }
}
