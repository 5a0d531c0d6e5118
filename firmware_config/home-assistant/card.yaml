# On a dashboard, add a card, choose "Manual" and paste this. Put your device's name for each hall.
type: vertical-stack
cards:
  - type: heading
    heading: mien hall
    icon: mdi:face-recognition
  - type: markdown
    content: |-
      {% set status = states('sensor.mien_hall_status') %}
      {% set cause = states('sensor.mien_hall_cause') %}
      {% set alert = states.event.mien_hall_alert %}
      {% set tones = {'calm': 'success', 'alert': 'error', 'muted': 'error', 'nobody': 'info', 'paused': 'info'} %}
      <ha-alert alert-type="{{ tones.get(status, 'warning') }}">
      <b>{{ status | replace('_', ' ') | capitalize }}</b>
      {%- if status == 'cannot_tell' %}: {{ cause | replace('_', ' ') }}{% endif -%}
      </ha-alert>

      {% if alert and alert.attributes.get('reason') -%}
      **Last alert, {{ as_timestamp(alert.state) | timestamp_custom('%a %H:%M') }}:** {{ alert.attributes.reason }}
      {%- endif %}
  - type: entities
    entities:
      - entity: button.mien_hall_that_was_wrong
        name: That was wrong
      - entity: button.mien_hall_that_was_right
        name: That was right
      - entity: select.mien_hall_sensitivity
        name: Sensitivity
      - entity: select.mien_hall_snooze
        name: Snooze
      - entity: switch.mien_hall_pause
        name: Pause
      - entity: sensor.mien_hall_judged_today
        name: Judged today
