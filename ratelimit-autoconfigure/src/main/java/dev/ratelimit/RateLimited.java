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
 * <p>A refused call throws a {@link RateLimitException} before the method runs.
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

  /** The window, such as {@code 30s} or {@code 1h}. A bare number is seconds. */
  String window() default "";

  /** The algorithm, if not {@code ratelimit.algorithm}. */
  String algorithm() default "";

  /** A token bucket's capacity or a leaky bucket's queue size, if not the limit. */
  long burst() default UNSET;

  /** A key source such as {@code user-id}, or an expression such as {@code #tenant}. */
  String key() default "";

  /** A number, or an expression such as {@code #rows.size()}. */
  String cost() default "";

  /** Holds repeated annotations. */
  @Documented
  @Retention(RetentionPolicy.RUNTIME)
  @Target({ElementType.METHOD, ElementType.TYPE})
  @interface Container {
    /** The repeated annotations. */
    RateLimited[] value();
  }
}
