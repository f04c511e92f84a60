package dev.ratelimit.internal.servlet;

import dev.ratelimit.Refusal;
import dev.ratelimit.internal.LazyBean;
import dev.ratelimit.internal.ThrottledLog;
import dev.ratelimit.internal.http.RefusalPage;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.web.servlet.View;
import org.springframework.web.servlet.ViewResolver;
import org.springframework.web.servlet.view.ContentNegotiatingViewResolver;
import org.springframework.web.util.ContentCachingResponseWrapper;

/** Renders the application's template for a refusal with Spring MVC's view resolvers. */
public final class ErrorTemplates {

  private static final ThrottledLog log = new ThrottledLog(ErrorTemplates.class);

  private final LazyBean<List<ViewResolver>> resolvers;

  public ErrorTemplates(ObjectProvider<ViewResolver> beans) {
    // The negotiating one only asks the others, and needs the state of a DispatcherServlet.
    resolvers =
        new LazyBean<>(
            () ->
                beans
                    .orderedStream()
                    .filter(resolver -> !(resolver instanceof ContentNegotiatingViewResolver))
                    .toList());
  }

  /** False, with no body written, if the template fails: a refusal must not turn into a 500. */
  boolean render(HttpServletRequest request, HttpServletResponse response, Refusal refusal) {
    String name = RefusalPage.viewName(refusal);
    try {
      for (ViewResolver resolver : resolvers.get()) {
        View view = resolver.resolveViewName(name, request.getLocale());
        if (view != null) {
          var buffered = new ContentCachingResponseWrapper(response);
          view.render(RefusalPage.model(refusal, request.getRequestURI()), request, buffered);
          buffered.copyBodyToResponse();
          return true;
        }
      }
    } catch (Exception e) {
      log.warn("The template " + name + " failed, so a plain page is sent: " + e);
    }
    return response.isCommitted();
  }
}
