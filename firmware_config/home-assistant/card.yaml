# On a dashboard, add a card, choose "Manual" and paste this. Put your device's name for each hall.
type: vertical-stack
cards:
  - type: heading
    heading: mien hall
    icon: mdi:face-recognition
    badges:
      - type: entity
        entity: sensor.mien_hall_people
  - type: horizontal-stack
    cards:
      - type: tile
        entity: sensor.mien_hall_status
        name: Status
      - type: tile
        entity: sensor.mien_hall_judged_today
        name: Judged today
  - type: conditional
    conditions:
      - condition: state
        entity: sensor.mien_hall_cause
        state_not: [none, unknown, unavailable]
    card:
      type: tile
      entity: sensor.mien_hall_cause
      name: Why it cannot tell
      color: purple
  - type: markdown
    content: >-
      {% set alert = states.event.mien_hall_alert %}
      {% if alert and alert.attributes.get('reason') %}
      **Last alert, {{ as_timestamp(alert.state) | timestamp_custom('%a %H:%M') }}:**
      {{ alert.attributes.reason }}
      {% else %}
      No alert yet.
      {% endif %}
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
