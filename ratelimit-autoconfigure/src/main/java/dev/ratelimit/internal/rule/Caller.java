package dev.ratelimit.internal.rule;

import org.jspecify.annotations.Nullable;

/** What rules can ask about a request, free of any web framework. Null means that there is none. */
public interface Caller {

  /** The client's address, in the form of {@link Addresses#keyOf}. */
  String address();

  @Nullable String user();

  boolean hasRole(String role);

  @Nullable String header(String name);

  @Nullable String parameter(String name);

  @Nullable String cookie(String name);

  @Nullable String pathVariable(String name);

  /** What a bean of the stack's {@link WebStack#resolverType} gives for this request. */
  @Nullable String resolve(Object resolver);

  /** The {@code #request} of expressions. */
  Object request();
}
