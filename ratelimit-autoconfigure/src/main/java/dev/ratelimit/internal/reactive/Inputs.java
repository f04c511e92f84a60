package dev.ratelimit.internal.reactive;

import dev.ratelimit.ReactiveKeyResolver;
import dev.ratelimit.internal.rule.Count;
import dev.ratelimit.internal.rule.Formula;
import dev.ratelimit.internal.rule.KeySource;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.SingleSource;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;

/** What rules read from a request that WebFlux gives only asynchronously. */
record Inputs(boolean user, boolean form, List<ReactiveKeyResolver> resolvers) {

  static final Inputs NONE = new Inputs(false, false, List.of());
  static final Inputs USER = new Inputs(true, false, List.of());

  static Inputs of(Rule rule, BeanFactory beans) {
    Stream<@Nullable Object> expressions =
        Stream.of(
            rule.key(),
            rule.quotas().tierBy(),
            rule.cost().formula(),
            rule.scope().when(),
            rule.actualCost());
    return of(
        rule.needsUser() || rule.actualCost() != null || rule.count() == Count.FAILED_LOGINS,
        expressions.anyMatch(Inputs::readsParameters),
        rule::reads,
        beans);
  }

  static Inputs of(KeySource source, BeanFactory beans) {
    return of(
        source.needsUser(),
        readsParameters(source),
        kind ->
            source.parts().stream().filter(part -> part.is(kind)).map(SingleSource::name).toList(),
        beans);
  }

  static Inputs of(Formula expression) {
    return expression.toString().contains("#request")
        ? new Inputs(expression.needsUser(), readsParameters(expression), List.of())
        : NONE;
  }

  private static Inputs of(
      boolean user,
      boolean form,
      Function<SingleSource.Kind, List<String>> names,
      BeanFactory beans) {
    List<ReactiveKeyResolver> resolvers =
        names.apply(SingleSource.Kind.BEAN).stream()
            .map(name -> beans.getBean(name, ReactiveKeyResolver.class))
            .toList();
    var inputs =
        new Inputs(user, form || !names.apply(SingleSource.Kind.PARAM).isEmpty(), resolvers);
    return inputs.isEmpty() ? NONE : inputs;
  }

  private static boolean readsParameters(@Nullable Object expression) {
    return String.valueOf(expression).contains("getParameter");
  }

  boolean isEmpty() {
    return !user && !form && resolvers.isEmpty();
  }

  Inputs and(Inputs other) {
    if (isEmpty() || other.isEmpty()) {
      return isEmpty() ? other : this;
    }
    return new Inputs(
        user || other.user,
        form || other.form,
        Stream.concat(resolvers.stream(), other.resolvers.stream()).distinct().toList());
  }
}
