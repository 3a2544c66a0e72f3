<?xml version="1.0" encoding="UTF-8"?>
<!--
cutide's analyses for Trace Compass 10 or later. They read the events of a trace that
`cutide timeline` wrote.

Trace Compass keeps what an analysis built for as long as its `version` stays the same, so raise
that with every change. It colours only integer states. The colours are those of the HTML report.
-->
<tmfxml xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
	xsi:noNamespaceSchemaLocation="xmlDefinition.xsd">

	<!--
	Rows/GROUP/ROW/State       the kind of the innermost slice on the row
	Activity/DEVICE            the part of the breakdown that the device is in
	Transfers/ROW/...          the copies of one device in one direction
	-->
	<stateProvider id="cutide.timeline" version="3">
		<head>
			<traceType id="org.eclipse.linuxtools.tmf.ui.type.ctf"/>
			<label value="cutide: timeline"/>
		</head>
		<location id="row">
			<stateAttribute type="constant" value="Rows"/>
			<stateAttribute type="eventField" value="group"/>
			<stateAttribute type="eventField" value="row"/>
		</location>
		<location id="marks">
			<stateAttribute type="constant" value="Rows"/>
			<stateAttribute type="eventField" value="group"/>
			<stateAttribute type="constant" value="marks"/>
		</location>
		<location id="steps">
			<stateAttribute type="constant" value="Rows"/>
			<stateAttribute type="eventField" value="group"/>
			<stateAttribute type="constant" value="steps"/>
		</location>

		<eventHandler eventName="cutide_timeline:begin">
			<stateChange>
				<stateAttribute type="location" value="row"/>
				<stateAttribute type="constant" value="State"/>
				<stateValue type="eventField" value="kind_number" forcedType="int"/>
			</stateChange>
		</eventHandler>

		<eventHandler eventName="cutide_timeline:end">
			<stateChange>
				<stateAttribute type="location" value="row"/>
				<stateAttribute type="constant" value="State"/>
				<stateValue type="null"/>
			</stateChange>
			<stateChange>
				<if><condition operator="ne"><field name="resumes"/><stateValue type="string" value="none"/></condition></if>
				<then>
					<stateAttribute type="location" value="row"/>
					<stateAttribute type="constant" value="State"/>
					<stateValue type="eventField" value="resumes_number" forcedType="int"/>
				</then>
			</stateChange>
		</eventHandler>

		<!-- Setting null first parts a box from an equal one before it. -->
		<eventHandler eventName="cutide_timeline:step">
			<stateChange>
				<stateAttribute type="location" value="steps"/>
				<stateAttribute type="constant" value="State"/>
				<stateValue type="null"/>
			</stateChange>
			<stateChange>
				<if><condition operator="ne"><field name="number"/><stateValue type="long" value="0"/></condition></if>
				<then>
					<stateAttribute type="location" value="steps"/>
					<stateAttribute type="constant" value="State"/>
					<stateValue type="int" value="100"/>
				</then>
			</stateChange>
		</eventHandler>

		<eventHandler eventName="cutide_timeline:mark">
			<stateChange>
				<if><condition><field name="cause"/><stateValue type="string" value="instant"/></condition></if>
				<then>
					<stateAttribute type="location" value="marks"/>
					<stateAttribute type="constant" value="State"/>
					<stateValue type="null"/>
				</then>
			</stateChange>
			<stateChange>
				<if><condition><field name="cause"/><stateValue type="string" value="instant"/></condition></if>
				<then>
					<stateAttribute type="location" value="marks"/>
					<stateAttribute type="constant" value="State"/>
					<stateValue type="int" value="101"/>
				</then>
			</stateChange>
			<stateChange>
				<if><condition><field name="cause"/><stateValue type="string" value="loss"/></condition></if>
				<then>
					<stateAttribute type="constant" value="Rows"/>
					<stateAttribute type="eventField" value="group"/>
					<stateAttribute type="eventField" value="name"/>
					<stateAttribute type="constant" value="State"/>
					<stateValue type="int" value="102"/>
				</then>
			</stateChange>
			<stateChange>
				<if><or><condition><field name="cause"/><stateValue type="string" value="untimed"/></condition><condition><field name="cause"/><stateValue type="string" value="crowded"/></condition></or></if>
				<then>
					<stateAttribute type="constant" value="Rows"/>
					<stateAttribute type="eventField" value="group"/>
					<stateAttribute type="constant" value="records with no box"/>
					<stateAttribute type="constant" value="State"/>
					<stateValue type="int" value="102"/>
				</then>
			</stateChange>
		</eventHandler>

		<eventHandler eventName="cutide_timeline:activity">
			<stateChange>
				<stateAttribute type="constant" value="Activity"/>
				<stateAttribute type="eventField" value="group"/>
				<stateValue type="eventField" value="state_number" forcedType="int"/>
			</stateChange>
		</eventHandler>

		<eventHandler eventName="cutide_timeline:transfer">
			<stateChange>
				<stateAttribute type="constant" value="Transfers"/>
				<stateAttribute type="eventField" value="row"/>
				<stateAttribute type="constant" value="bytes_per_s"/>
				<stateValue type="eventField" value="bytes_per_s"/>
			</stateChange>
			<stateChange>
				<stateAttribute type="constant" value="Transfers"/>
				<stateAttribute type="eventField" value="row"/>
				<stateAttribute type="constant" value="total_bytes"/>
				<stateValue type="eventField" value="total_bytes"/>
			</stateChange>
		</eventHandler>

		<!-- Only the events of a raw recording have a CPU. -->
		<eventHandler eventName="cutide:process">
			<stateChange>
				<if><condition operator="ne"><field name="cpu"/><stateValue type="null"/></condition></if>
				<then>
					<stateAttribute type="constant" value="Rows"/>
					<stateAttribute type="constant" value="cutide"/>
					<stateAttribute type="constant" value="Raw recording: run cutide timeline on it, and open the result"/>
					<stateAttribute type="constant" value="State"/>
					<stateValue type="int" value="103"/>
				</then>
			</stateChange>
			<stateChange>
				<if><condition operator="ne"><field name="cpu"/><stateValue type="null"/></condition></if>
				<then>
					<stateAttribute type="constant" value="Activity"/>
					<stateAttribute type="constant" value="Raw recording: run cutide timeline on it, and open the result"/>
					<stateValue type="int" value="103"/>
				</then>
			</stateChange>
			<stateChange>
				<if><condition operator="ne"><field name="cpu"/><stateValue type="null"/></condition></if>
				<then>
					<stateAttribute type="constant" value="Transfers"/>
					<stateAttribute type="constant" value="Raw recording: run cutide timeline on it, and open the result"/>
					<stateAttribute type="constant" value="bytes_per_s"/>
					<stateValue type="long" value="0"/>
				</then>
			</stateChange>
			<stateChange>
				<if><condition operator="ne"><field name="cpu"/><stateValue type="null"/></condition></if>
				<then>
					<stateAttribute type="constant" value="Transfers"/>
					<stateAttribute type="constant" value="Raw recording: run cutide timeline on it, and open the result"/>
					<stateAttribute type="constant" value="total_bytes"/>
					<stateValue type="long" value="0"/>
				</then>
			</stateChange>
		</eventHandler>
	</stateProvider>

	<timeGraphView id="cutide.rows">
		<head>
			<analysis id="cutide.timeline"/>
			<label value="Streams and threads"/>
		</head>
		<definedValue name="kernel" value="1" color="#0072B2"/>
		<definedValue name="communication" value="2" color="#56B4E9"/>
		<definedValue name="h2d" value="3" color="#E69F00"/>
		<definedValue name="d2h" value="4" color="#CC79A7"/>
		<definedValue name="d2d" value="5" color="#D6C62F"/>
		<definedValue name="h2h" value="6" color="#D6C62F"/>
		<definedValue name="p2p" value="7" color="#D6C62F"/>
		<definedValue name="copy" value="8" color="#D6C62F"/>
		<definedValue name="memset" value="9" color="#8C7853"/>
		<definedValue name="migration" value="10" color="#882255"/>
		<definedValue name="fault" value="11" color="#882255"/>
		<definedValue name="call" value="12" color="#7C8694"/>
		<definedValue name="blocking_call" value="13" color="#D55E00"/>
		<definedValue name="range" value="14" color="#BCC6D4"/>
		<definedValue name="cpu_work" value="15" color="#BCC6D4"/>
		<definedValue name="wait" value="16" color="#D55E00"/>
		<definedValue name="overhead" value="17" color="#454D5B"/>
		<definedValue name="step" value="100" color="#BCC6D4"/>
		<definedValue name="since a mark" value="101" color="#BCC6D4"/>
		<definedValue name="incomplete" value="102" color="#D55E00"/>
		<definedValue name="Raw recording: run cutide timeline on it, and open the result" value="103" color="#D55E00"/>
		<entry path="Rows/*">
			<entry path="*" displayText="true">
				<display type="constant" value="State"/>
			</entry>
		</entry>
	</timeGraphView>

	<timeGraphView id="cutide.activity">
		<head>
			<analysis id="cutide.timeline"/>
			<label value="Device activity"/>
		</head>
		<definedValue name="idle" value="0" color="#DFE3E9"/>
		<definedValue name="compute_only" value="1" color="#0072B2"/>
		<definedValue name="copy_only" value="2" color="#E69F00"/>
		<definedValue name="both" value="3" color="#009E73"/>
		<definedValue name="other" value="4" color="#8C7853"/>
		<definedValue name="not_traced" value="5" color="#D9D2C5"/>
		<definedValue name="comm_only" value="6" color="#56B4E9"/>
		<definedValue name="unaccounted" value="7" color="#C2A5CF"/>
		<definedValue name="Raw recording: run cutide timeline on it, and open the result" value="103" color="#D55E00"/>
		<entry path="Activity/*" displayText="true">
			<display type="self"/>
		</entry>
	</timeGraphView>

	<xyView id="cutide.bandwidth">
		<head>
			<analysis id="cutide.timeline"/>
			<label value="Bandwidth (bytes per second)"/>
		</head>
		<entry path="Transfers/*">
			<display type="constant" value="bytes_per_s"/>
		</entry>
	</xyView>

	<!-- A chart takes samples, so only this one keeps short copies when zoomed out. -->
	<xyView id="cutide.moved">
		<head>
			<analysis id="cutide.timeline"/>
			<label value="Bytes moved"/>
		</head>
		<entry path="Transfers/*" displayType="delta">
			<display type="constant" value="total_bytes"/>
		</entry>
	</xyView>

	<!-- A flame chart is listed beside its state provider, by the same name. So it has its own. -->
	<callstack id="cutide.names">
		<callstackGroup name="Rows">
			<level path="Rows/*"/>
			<level path="*"/>
		</callstackGroup>
		<stateProvider id="cutide.stacks" version="1">
			<head>
				<traceType id="org.eclipse.linuxtools.tmf.ui.type.ctf"/>
				<label value="cutide: names"/>
			</head>
			<location id="row">
				<stateAttribute type="constant" value="Rows"/>
				<stateAttribute type="eventField" value="group"/>
				<stateAttribute type="eventField" value="row"/>
			</location>
			<location id="marks">
				<stateAttribute type="constant" value="Rows"/>
				<stateAttribute type="eventField" value="group"/>
				<stateAttribute type="constant" value="marks"/>
			</location>
			<location id="steps">
				<stateAttribute type="constant" value="Rows"/>
				<stateAttribute type="eventField" value="group"/>
				<stateAttribute type="constant" value="steps"/>
			</location>

			<eventHandler eventName="cutide_timeline:begin">
				<stateChange>
					<stateAttribute type="location" value="row"/>
					<stateAttribute type="constant" value="CallStack"/>
					<stateValue type="eventField" value="short_name" stack="push"/>
				</stateChange>
			</eventHandler>

			<eventHandler eventName="cutide_timeline:end">
				<stateChange>
					<stateAttribute type="location" value="row"/>
					<stateAttribute type="constant" value="CallStack"/>
					<stateValue type="null" stack="pop"/>
				</stateChange>
			</eventHandler>

			<eventHandler eventName="cutide_timeline:step">
				<stateChange>
					<stateAttribute type="location" value="steps"/>
					<stateAttribute type="constant" value="CallStack"/>
					<stateValue type="null" stack="pop"/>
				</stateChange>
				<stateChange>
					<if><condition operator="ne"><field name="number"/><stateValue type="long" value="0"/></condition></if>
					<then>
						<stateAttribute type="location" value="steps"/>
						<stateAttribute type="constant" value="CallStack"/>
						<stateValue type="eventField" value="name" stack="push"/>
					</then>
				</stateChange>
			</eventHandler>

			<eventHandler eventName="cutide_timeline:mark">
				<stateChange>
					<if><condition><field name="cause"/><stateValue type="string" value="instant"/></condition></if>
					<then>
						<stateAttribute type="location" value="marks"/>
						<stateAttribute type="constant" value="CallStack"/>
						<stateValue type="null" stack="pop"/>
					</then>
				</stateChange>
				<stateChange>
					<if><condition><field name="cause"/><stateValue type="string" value="instant"/></condition></if>
					<then>
						<stateAttribute type="location" value="marks"/>
						<stateAttribute type="constant" value="CallStack"/>
						<stateValue type="eventField" value="name" stack="push"/>
					</then>
				</stateChange>
				<stateChange>
					<if><condition><field name="cause"/><stateValue type="string" value="loss"/></condition></if>
					<then>
						<stateAttribute type="location" value="row"/>
						<stateAttribute type="constant" value="CallStack"/>
						<stateValue type="eventField" value="name" stack="push"/>
					</then>
				</stateChange>
			</eventHandler>

			<eventHandler eventName="cutide:process">
				<stateChange>
					<if><condition operator="ne"><field name="cpu"/><stateValue type="null"/></condition></if>
					<then>
						<stateAttribute type="constant" value="Rows"/>
						<stateAttribute type="constant" value="cutide"/>
						<stateAttribute type="constant" value="cutide"/>
						<stateAttribute type="constant" value="CallStack"/>
						<stateValue type="null" stack="pop"/>
					</then>
				</stateChange>
				<stateChange>
					<if><condition operator="ne"><field name="cpu"/><stateValue type="null"/></condition></if>
					<then>
						<stateAttribute type="constant" value="Rows"/>
						<stateAttribute type="constant" value="cutide"/>
						<stateAttribute type="constant" value="cutide"/>
						<stateAttribute type="constant" value="CallStack"/>
						<stateValue type="string" value="Raw recording: run cutide timeline on it, and open the result" stack="push"/>
					</then>
				</stateChange>
			</eventHandler>
		</stateProvider>
	</callstack>

	<!-- Each pattern gives a table, statistics by name, a scatter chart and a density chart. -->
	<pattern id="cutide.kernels" version="2">
		<head>
			<traceType id="org.eclipse.linuxtools.tmf.ui.type.ctf"/>
			<label value="cutide: kernels"/>
			<viewLabelPrefix value="Kernel"/>
		</head>
		<patternHandler>
			<test id="wanted">
				<if>
					<or>
						<condition><field name="kind"/><stateValue type="string" value="kernel"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="communication"/></condition>
					</or>
				</if>
			</test>
			<test id="raw"><if><condition operator="ne"><field name="cpu"/><stateValue type="null"/></condition></if></test>
			<action id="explain">
				<segment>
					<segType segName="Raw recording: run cutide timeline on it, and open the result"/>
					<segTime><begin type="eventField" value="timestamp"/><end type="eventField" value="timestamp"/></segTime>
				</segment>
			</action>
			<action id="measure">
				<segment>
					<segType><segName><stateValue type="eventField" value="short_name"/></segName></segType>
					<segTime>
						<begin type="eventField" value="timestamp"/>
						<duration type="eventField" value="duration_ns"/>
					</segTime>
					<segContent>
						<segField name="group" type="string"><stateValue type="eventField" value="group"/></segField>
						<segField name="row" type="string"><stateValue type="eventField" value="row"/></segField>
					</segContent>
				</segment>
			</action>
			<fsm id="each" multiple="false">
				<state id="ready">
					<transition event="cutide_timeline:begin" cond="wanted" target="ready" action="measure"/>
					<transition event="cutide:process" cond="raw" target="ready" action="explain"/>
				</state>
			</fsm>
		</patternHandler>
	</pattern>

	<pattern id="cutide.copies" version="2">
		<head>
			<traceType id="org.eclipse.linuxtools.tmf.ui.type.ctf"/>
			<label value="cutide: copies"/>
			<viewLabelPrefix value="Copy"/>
		</head>
		<patternHandler>
			<test id="wanted">
				<if>
					<or>
						<condition><field name="kind"/><stateValue type="string" value="h2d"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="d2h"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="d2d"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="h2h"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="p2p"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="copy"/></condition>
					</or>
				</if>
			</test>
			<test id="raw"><if><condition operator="ne"><field name="cpu"/><stateValue type="null"/></condition></if></test>
			<action id="explain">
				<segment>
					<segType segName="Raw recording: run cutide timeline on it, and open the result"/>
					<segTime><begin type="eventField" value="timestamp"/><end type="eventField" value="timestamp"/></segTime>
				</segment>
			</action>
			<action id="measure">
				<segment>
					<segType><segName><stateValue type="eventField" value="short_name"/></segName></segType>
					<segTime>
						<begin type="eventField" value="timestamp"/>
						<duration type="eventField" value="duration_ns"/>
					</segTime>
					<segContent>
						<segField name="group" type="string"><stateValue type="eventField" value="group"/></segField>
						<segField name="row" type="string"><stateValue type="eventField" value="row"/></segField>
						<segField name="bytes" type="long"><stateValue type="eventField" value="bytes"/></segField>
					</segContent>
				</segment>
			</action>
			<fsm id="each" multiple="false">
				<state id="ready">
					<transition event="cutide_timeline:begin" cond="wanted" target="ready" action="measure"/>
					<transition event="cutide:process" cond="raw" target="ready" action="explain"/>
				</state>
			</fsm>
		</patternHandler>
	</pattern>

	<pattern id="cutide.calls" version="2">
		<head>
			<traceType id="org.eclipse.linuxtools.tmf.ui.type.ctf"/>
			<label value="cutide: CUDA calls"/>
			<viewLabelPrefix value="Call"/>
		</head>
		<patternHandler>
			<test id="wanted">
				<if>
					<or>
						<condition><field name="kind"/><stateValue type="string" value="call"/></condition>
						<condition><field name="kind"/><stateValue type="string" value="blocking_call"/></condition>
					</or>
				</if>
			</test>
			<test id="raw"><if><condition operator="ne"><field name="cpu"/><stateValue type="null"/></condition></if></test>
			<action id="explain">
				<segment>
					<segType segName="Raw recording: run cutide timeline on it, and open the result"/>
					<segTime><begin type="eventField" value="timestamp"/><end type="eventField" value="timestamp"/></segTime>
				</segment>
			</action>
			<action id="measure">
				<segment>
					<segType><segName><stateValue type="eventField" value="short_name"/></segName></segType>
					<segTime>
						<begin type="eventField" value="timestamp"/>
						<duration type="eventField" value="duration_ns"/>
					</segTime>
					<segContent>
						<segField name="group" type="string"><stateValue type="eventField" value="group"/></segField>
						<segField name="row" type="string"><stateValue type="eventField" value="row"/></segField>
					</segContent>
				</segment>
			</action>
			<fsm id="each" multiple="false">
				<state id="ready">
					<transition event="cutide_timeline:begin" cond="wanted" target="ready" action="measure"/>
					<transition event="cutide:process" cond="raw" target="ready" action="explain"/>
				</state>
			</fsm>
		</patternHandler>
	</pattern>

	<pattern id="cutide.queue" version="2">
		<head>
			<traceType id="org.eclipse.linuxtools.tmf.ui.type.ctf"/>
			<label value="cutide: from call to GPU start"/>
			<viewLabelPrefix value="Queue"/>
		</head>
		<patternHandler>
			<test id="wanted">
				<if>
					<condition operator="ne"><field name="issued_ns"/><stateValue type="long" value="0"/></condition>
				</if>
			</test>
			<test id="raw"><if><condition operator="ne"><field name="cpu"/><stateValue type="null"/></condition></if></test>
			<action id="explain">
				<segment>
					<segType segName="Raw recording: run cutide timeline on it, and open the result"/>
					<segTime><begin type="eventField" value="timestamp"/><end type="eventField" value="timestamp"/></segTime>
				</segment>
			</action>
			<action id="measure">
				<segment>
					<segType><segName><stateValue type="eventField" value="short_name"/></segName></segType>
					<segTime>
						<begin type="eventField" value="issued_ns"/>
						<end type="eventField" value="timestamp"/>
					</segTime>
					<segContent>
						<segField name="group" type="string"><stateValue type="eventField" value="group"/></segField>
						<segField name="row" type="string"><stateValue type="eventField" value="row"/></segField>
					</segContent>
				</segment>
			</action>
			<fsm id="each" multiple="false">
				<state id="ready">
					<transition event="cutide_timeline:begin" cond="wanted" target="ready" action="measure"/>
					<transition event="cutide:process" cond="raw" target="ready" action="explain"/>
				</state>
			</fsm>
		</patternHandler>
	</pattern>
</tmfxml>
