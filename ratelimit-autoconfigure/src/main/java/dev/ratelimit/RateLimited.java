package dev.ratelimit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Limits calls to a bean's method, or to every method of a class or interface (of a controller, to
 * its handlers). Either name configured rules, or give {@link #limit} and {@link #window} for a
 * rule of each method's own. A method's annotations and those of its class all apply, and are
 * charged all or nothing.
 *
 * <p>A refused call does not run the method. It throws a {@link RateLimitException}, or fails the
 * {@code CompletionStage}, {@code Mono}, {@code Flux} or {@code Flow} that it returns with one. A
 * publisher is charged for each subscription.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
@Repeatable(RateLimited.Container.class)
public @interface RateLimited {

  /** The value of a number that was not given. */
  long UNSET = Long.MIN_VALUE;

  /** The names of rules under {@code ratelimit.rules}. */
  String[] value() default {};

  /** Permits per window. */
  long limit() default UNSET;

  /**
   * The window, such as {@code 30s} or {@code 1h}; a bare number is seconds. Or {@code day}, {@code
   * week}, {@code month} or {@code year} of the calendar.
   */
  String window() default "";

  /** The time zone of a calendar window, if not UTC. */
  String timeZone() default "";

  /** The algorithm, if not {@code ratelimit.algorithm}. */
  String algorithm() default "";

  /** A token bucket's capacity or a leaky bucket's queue size, if not the limit. */
  long burst() default UNSET;

  /** A key source such as {@code user-id}, or an expression such as {@code #tenant}. */
  String key() default "";

  /** A number, or an expression such as {@code #rows.size()}. */
  String cost() default "";

  /**
   * What the call really cost, such as {@code #result.tokens}; {@link #cost} is then the estimate.
   * For a stream, {@code #result} is the last element and {@code #emitted} their number.
   */
  String actualCost() default "";

  /**
   * How long a call waits for permits, such as {@code 5s}, if not the rule's {@code max-wait}. A
   * message listener with neither this nor a fallback waits for as long as it takes.
   */
  String maxWait() default "";

  /**
   * A method of the same bean that answers when this annotation refuses. It takes the same
   * arguments or none, and then perhaps the {@link RateLimitException}.
   */
  String fallbackMethod() default "";

  /** Holds repeated annotations. */
  @Documented
  @Retention(RetentionPolicy.RUNTIME)
  @Target({ElementType.METHOD, ElementType.TYPE})
  @interface Container {
    /** The repeated annotations. */
    RateLimited[] value();
  }
}
