package dev.ratelimit.internal.servlet;

import dev.ratelimit.Quotas;
import dev.ratelimit.Reservation;
import dev.ratelimit.internal.LazyBean;
import dev.ratelimit.internal.engine.EmptyReservation;
import dev.ratelimit.internal.http.CallerQuotas;
import dev.ratelimit.internal.http.HandlersReservation;
import dev.ratelimit.internal.http.LimitedRequest;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.MethodParameter;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Gives a handler its {@link Reservation} and {@link Quotas}, also while limiting is disabled. */
public final class HandlerArguments implements HandlerMethodArgumentResolver, WebMvcConfigurer {

  private final Supplier<Optional<CurrentRequest>> requests;

  public HandlerArguments(ObjectProvider<CurrentRequest> requests) {
    this.requests = new LazyBean<>(() -> requests.stream().findFirst());
  }

  @Override
  public void addArgumentResolvers(List<HandlerMethodArgumentResolver> resolvers) {
    resolvers.add(this);
  }

  @Override
  public boolean supportsParameter(MethodParameter parameter) {
    return parameter.getParameterType() == Reservation.class
        || parameter.getParameterType() == Quotas.class;
  }

  @Override
  public Object resolveArgument(
      MethodParameter parameter,
      @Nullable ModelAndViewContainer container,
      NativeWebRequest request,
      @Nullable WebDataBinderFactory binders) {
    LimitedRequest limited = requests.get().map(CurrentRequest::current).orElse(null);
    if (parameter.getParameterType() == Quotas.class) {
      return limited == null ? CallerQuotas.NONE : new CallerQuotas(limited);
    }
    return limited == null
        ? EmptyReservation.INSTANCE
        : new HandlersReservation(limited.reservation());
  }
}
