package dev.ratelimit.internal.rule;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a rule's key comes from.
 *
 * <p>A source's own value is the key as it stands. Anything else, such as the address that a
 * missing value falls back to, starts with NUL and a tag. An own value that starts with NUL gets a
 * tag too, so no caller can write another's key.
 */
public abstract class KeySource {

  static final String TAG = "\0";

  private final String description;

  KeySource(String description) {
    this.description = description;
  }

  /** The key of a request. */
  public abstract String keyOf(Caller caller);

  /** The key for a value given to the API, the actuator or an annotation's expression. */
  public String keyFor(String value) {
    return own(value);
  }

  /** The key of a caller that has no value but its address. */
  public String keyOfAddress(String address) {
    return TAG + "ip:" + address;
  }

  /** Whether a request has no key until it is authenticated. */
  public boolean needsUser() {
    return false;
  }

  /** The key that all callers share, or null if they differ. */
  public @Nullable String globalKey() {
    return null;
  }

  /** Whether the key is the client's address. */
  public boolean isAddress() {
    return false;
  }

  /** The path variables that the key is made of. */
  public List<String> pathVariables() {
    return List.of();
  }

  /** A key of this source, set apart from those of the rule that borrows it. */
  public final String borrowed(String key) {
    return TAG + description + ":" + key;
  }

  /** A key as users know it. */
  public static String readable(String key) {
    return key.replace(TAG, "");
  }

  static String own(String value) {
    return !value.isEmpty() && value.charAt(0) == '\0' ? TAG + "=" + value : value;
  }

  @Override
  public final String toString() {
    return description;
  }
}
