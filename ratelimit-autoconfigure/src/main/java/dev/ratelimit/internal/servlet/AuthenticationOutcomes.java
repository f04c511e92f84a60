package dev.ratelimit.internal.servlet;

import org.springframework.context.ApplicationListener;
import org.springframework.security.authentication.event.AbstractAuthenticationEvent;
import org.springframework.security.authentication.event.AbstractAuthenticationFailureEvent;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Tells a request how Spring Security's authentication of it went. */
public final class AuthenticationOutcomes
    implements ApplicationListener<AbstractAuthenticationEvent> {

  @Override
  public void onApplicationEvent(AbstractAuthenticationEvent event) {
    ServletInboundRequest visit =
        RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current
            ? ServletInboundRequest.of(current.getRequest())
            : null;
    if (visit == null) {
      return;
    }
    if (event instanceof AbstractAuthenticationFailureEvent) {
      visit.progress.failed();
    } else {
      visit.progress.authenticated();
    }
  }
}
