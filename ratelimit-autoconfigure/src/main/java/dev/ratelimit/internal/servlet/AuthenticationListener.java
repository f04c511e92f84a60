package dev.ratelimit.internal.servlet;

import dev.ratelimit.internal.http.SecurityEvents;
import org.springframework.context.ApplicationListener;
import org.springframework.security.authentication.event.AbstractAuthenticationEvent;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Hands Spring Security's events to the request on whose thread they are published. */
public final class AuthenticationListener
    implements ApplicationListener<AbstractAuthenticationEvent> {

  @Override
  public void onApplicationEvent(AbstractAuthenticationEvent event) {
    LimitedServletRequest limited =
        RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current
            ? LimitedServletRequest.of(current.getRequest())
            : null;
    if (limited != null) {
      SecurityEvents.tell(limited, event);
    }
  }

  @Override
  public boolean supportsAsyncExecution() {
    return false;
  }
}
